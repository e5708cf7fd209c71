# For speech with its words. Whisper transcribes the clips that have none.
# docs/presets.md says what each entry is for, and docs/settings.md explains every key.
x-train: &train
  {epochs: 20, patience: 8, schedule: cosine, weight_decay: 0.3, label_smoothing: 0.1, select: loss}
x-probe: &probe
  model: probe
  dropout: 0.5
  train: {<<: *train, lr: 3.0e-3, weight_decay: 1, class_loss: squared}
x-gated: &gated {model: gated, input_dropout: 0.4, dropout: 0.3, train: {<<: *train, lr: 5.0e-4}}

features:
  roberta:
    extractor: text
    model: FacebookAI/roberta-large-mnli
    layers: [16, 18, 20, 21]
    hypothesis: It is good.
    pool: hypothesis
  whisper: {extractor: speech, model: openai/whisper-small, layers: [5, 6, 7], average: 4}
  whisper-large: {extractor: speech, model: openai/whisper-large-v3-turbo, layers: [12, 16, 20], average: 5}
models:
  probe: {<<: *probe, inputs: &both {text: roberta, audio: whisper}}
  text: {<<: *gated, inputs: {text: roberta}}
  small: &small {<<: *probe, inputs: {audio: whisper}}
  large: &large {<<: *probe, inputs: {audio: whisper-large}, adapters: {whisper-large: {norm: true}}}
  gated: {<<: *gated, inputs: *both}
ensembles:
  ensemble: {members: [gated]}
  audio-ensemble: {members: [small, large]}

options:
  quick:  # without Whisper-large, which takes most of the time
    features: {whisper-large: null}
    models: {large: null}
    ensembles: {audio-ensemble: null}
  context:  # chosen by `init` where clips share a group
    models:
      context: {<<: *gated, inputs: *both, adapters: {roberta: {context: 5, lookahead: 5}}}
    ensembles:
      context-ensemble: {members: [context]}
  multilingual:  # chosen by `init` where corpus.language is not English
    features:
      roberta: {model: FacebookAI/xlm-roberta-base, layers: [6, 8, 10, 12], hypothesis: null, pool: mean}
