# For sound alone, where the words are unknown or do not matter.
# docs/presets.md says what each entry is for, and docs/settings.md explains every key.
x-train: &train
  {epochs: 20, patience: 8, schedule: cosine, weight_decay: 0.3, label_smoothing: 0.1, select: loss}
x-probe: &probe {model: probe, train: {<<: *train, weight_decay: 10}}
x-gated: &gated {model: gated, input_dropout: 0.3, dropout: 0.3, train: *train}

features:
  whisper: {extractor: speech, model: openai/whisper-small, layers: [5, 7, 9, 11], average: 4}
models:
  probe: {<<: *probe, inputs: {audio: whisper}}
  gated: {<<: *gated, inputs: {audio: whisper}}
ensembles:
  ensemble: {members: [gated, probe]}

options:
  layers:  # a linear probe on each stored layer
    models:
      probe-5: {<<: *probe, inputs: {audio: whisper}, adapters: {whisper: {layer: 0}}}
      probe-7: {<<: *probe, inputs: {audio: whisper}, adapters: {whisper: {layer: 1}}}
      probe-9: {<<: *probe, inputs: {audio: whisper}, adapters: {whisper: {layer: 2}}}
      probe-11: {<<: *probe, inputs: {audio: whisper}, adapters: {whisper: {layer: 3}}}
