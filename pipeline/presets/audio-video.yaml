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
x-probe: &probe {model: probe, train: {<<: *train, weight_decay: 10}}
x-gated: &gated {model: gated, input_dropout: 0.3, dropout: 0.3, train: *train}
x-qap: &qap
  model: qap
  inputs: &both {audio: whisper, video: dinov2}
  phases: {audio: opensmile, video: motion}
  max_length: 16
  dropout: 0.2
  train: *train

features:
  whisper: {extractor: speech, model: openai/whisper-small, layers: [5, 7, 9, 11], average: 4}
  opensmile: {extractor: opensmile, level: frames}
  faces: {extractor: faces, detector: yunet, rate: 5}
  dinov2: {extractor: image, model: facebook/dinov2-small, layers: [12], size: 112}
  motion: {extractor: face-motion}
models:
  probe: {<<: *probe, inputs: *both}
  audio: {<<: *gated, inputs: {audio: whisper}}
  video: {<<: *gated, inputs: {video: dinov2}}
  gated: {<<: *gated, inputs: *both}
  late: {model: late, encoder: transformer, inputs: *both, max_length: 16, train: *train}
  qap: *qap
  mult: {model: mult, inputs: *both, layers: 2, heads: 4, max_length: 16, train: *train}
ensembles:
  ensemble: {members: [gated, late]}

options:
  layers:  # a linear probe on each stored layer of the speech encoder
    models:
      probe-5: {<<: *probe, inputs: {audio: whisper}, adapters: {whisper: {layer: 0}}}
      probe-7: {<<: *probe, inputs: {audio: whisper}, adapters: {whisper: {layer: 1}}}
      probe-9: {<<: *probe, inputs: {audio: whisper}, adapters: {whisper: {layer: 2}}}
      probe-11: {<<: *probe, inputs: {audio: whisper}, adapters: {whisper: {layer: 3}}}
  variants:  # three of QAP's ablations
    models:
      qap-no-phase: {<<: *qap, phases: {}}
      qap-pure: {<<: *qap, state: pure}
      qap-fixed: {<<: *qap, orders: [a-v]}
