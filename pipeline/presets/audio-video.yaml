# For video with sound, where the words are unknown or do not matter.
# docs/presets.md says what each entry is for, and docs/settings.md explains every key.
x-train: &train
  epochs: 20
  patience: 8
  batch_size: 16
  schedule: cosine
  weight_decay: 0.3
  label_smoothing: 0.1
  select: loss
x-probe: &probe
  model: probe
  dropout: 0.5
  train: {<<: *train, lr: 3.0e-3, weight_decay: 1, class_loss: squared}
x-gated: &gated {model: gated, input_dropout: 0.3, dropout: 0.3, train: *train}
x-qap: &qap
  model: qap
  inputs: &both {audio: whisper, video: dinov2}
  phases: {audio: opensmile, video: motion}
  max_length: 16
  dropout: 0.2
  train: *train

features:
  whisper: {extractor: speech, model: openai/whisper-small, layers: [5, 6, 7], average: 4}
  whisper-large: {extractor: speech, model: openai/whisper-large-v3-turbo, layers: [12, 16, 20], average: 5}
  opensmile: {extractor: opensmile, level: frames}
  faces: {extractor: faces, detector: yunet, rate: 5}
  dinov2: {extractor: image, model: facebook/dinov2-small, layers: [12], size: 112}
  motion: {extractor: face-motion}
models:
  probe: {<<: *probe, inputs: *both}
  small: &small {<<: *probe, inputs: {audio: whisper}}
  large: &large {<<: *probe, inputs: {audio: whisper-large}, adapters: {whisper-large: {norm: true}}}
  video: {<<: *gated, inputs: {video: dinov2}}
  gated: {<<: *gated, inputs: *both}
  late: {model: late, encoder: transformer, inputs: *both, max_length: 16, train: *train}
  qap: *qap
  mult: {model: mult, inputs: *both, layers: 2, heads: 4, max_length: 16, train: *train}
ensembles:
  ensemble: {members: [small, large, gated, late]}

options:
  quick:  # without Whisper-large, which takes most of the time
    features: {whisper-large: null}
    models: {large: null}
    ensembles: {ensemble: {members: [small, gated, late]}}
  layers:  # a linear probe on each stored layer of the speech encoders
    models:
      small-5: {<<: *small, adapters: {whisper: {layer: 0}}}
      small-6: {<<: *small, adapters: {whisper: {layer: 1}}}
      small-7: {<<: *small, adapters: {whisper: {layer: 2}}}
      large-12: {<<: *large, adapters: {whisper-large: {layer: 0, norm: true}}}
      large-16: {<<: *large, adapters: {whisper-large: {layer: 1, norm: true}}}
      large-20: {<<: *large, adapters: {whisper-large: {layer: 2, norm: true}}}
  variants:  # three of QAP's ablations
    models:
      qap-no-phase: {<<: *qap, phases: {}}
      qap-pure: {<<: *qap, state: pure}
      qap-fixed: {<<: *qap, orders: [a-v]}
  techniques:  # each undoes or adds one
    models:
      small-cross-entropy: {<<: *small, train: {<<: *train, weight_decay: 10}, dropout: 0}
      small-by-speaker: {<<: *small, adapters: {whisper: {center: speaker}}}
      large-no-norm: {<<: *large, adapters: {}}
