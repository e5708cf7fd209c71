# For speech with its words. Whisper transcribes the clips that have none.
# docs/presets.md says what each entry is for, and docs/settings.md explains every key.
x-train: &train
  {epochs: 20, patience: 8, schedule: cosine, weight_decay: 0.3, label_smoothing: 0.1, select: loss}
x-probe: &probe {model: probe, train: {<<: *train, weight_decay: 10}}
x-gated: &gated {model: gated, input_dropout: 0.4, dropout: 0.3, train: {<<: *train, lr: 5.0e-4}}

features:
  roberta: {extractor: text, model: FacebookAI/roberta-large-mnli, layers: [13, 16, 18, 21], pool: mean}
  whisper: {extractor: speech, model: openai/whisper-small, layers: [5, 7, 9, 11], average: 4}
models:
  probe: {<<: *probe, inputs: &both {text: roberta, audio: whisper}}
  text: {<<: *gated, inputs: {text: roberta}}
  audio: {<<: *gated, inputs: {audio: whisper}}
  gated: {<<: *gated, inputs: *both}
ensembles:
  ensemble: {members: [gated]}

options:
  context:  # chosen by `init` where clips share a group
    models:
      context: {<<: *gated, inputs: *both, adapters: {roberta: {context: 5, lookahead: 5}}}
    ensembles:
      context-ensemble: {members: [context]}
  multilingual:  # chosen by `init` where corpus.language is not English
    features:
      roberta: {model: FacebookAI/xlm-roberta-base, layers: [6, 8, 10, 12]}
