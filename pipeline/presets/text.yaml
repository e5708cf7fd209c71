# For transcripts alone.
# docs/presets.md says what each entry is for, and docs/settings.md explains every key.
x-train: &train {lr: 3.0e-4, epochs: 12, patience: 5, schedule: cosine}
x-probe: &probe {model: probe, inputs: &text {text: roberta}, train: {<<: *train, weight_decay: 10}}
x-gated: &gated {model: gated, inputs: *text, input_dropout: 0.5, train: *train}

features:
  roberta:
    extractor: text
    model: FacebookAI/roberta-large-mnli
    layers: [16, 18, 20, 21]
    hypothesis: It is good.
    pool: hypothesis
models:
  probe: *probe
  gated: *gated
ensembles:
  ensemble: {members: [gated]}

options:
  context:  # chosen by `init` where clips share a group
    models:
      context: {<<: *gated, adapters: {roberta: {context: 5, lookahead: 5}}}
    ensembles:
      context-ensemble: {members: [context]}
  multilingual:  # chosen by `init` where corpus.language is not English
    features:
      roberta: {model: FacebookAI/xlm-roberta-base, layers: [6, 8, 10, 12], hypothesis: null, pool: mean}
  layers:  # a linear probe on each stored layer
    models:
      probe-16: {<<: *probe, adapters: {roberta: {layer: 0}}}
      probe-18: {<<: *probe, adapters: {roberta: {layer: 1}}}
      probe-20: {<<: *probe, adapters: {roberta: {layer: 2}}}
      probe-21: {<<: *probe, adapters: {roberta: {layer: 3}}}
  tail:  # fine-tunes four of the encoder's layers; chosen by `init` for a small English corpus
    features:
      tokens: {extractor: text, model: FacebookAI/roberta-large-mnli, layers: [17], hypothesis: It is good.}
    models:
      tuned:
        model: probe
        inputs: {text: tokens}
        adapters: {tokens: {tail: 4, tail_lr: 3.0e-5, pool: mean}}
        train: {lr: 1.0e-3, epochs: 4, warmup: 0.5, schedule: cosine}
    ensembles:
      tuned-ensemble: {members: [tuned, gated]}
  tail-context:  # chosen by `init` where both are
    with: [tail, context]
    ensembles:
      tuned-ensemble: {members: [tuned, context]}
  quick:  # without the tail, which takes most of the time
    features: {tokens: null}
    models: {tuned: null}
    ensembles: {tuned-ensemble: null}
