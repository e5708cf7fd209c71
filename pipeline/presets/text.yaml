# For transcripts alone.
# docs/settings.md explains every key.
features:
  roberta: {extractor: text, model: FacebookAI/roberta-large-mnli, layers: [13, 16, 18, 21], pool: mean}
models:
  probe: {model: probe, inputs: &inputs {text: roberta}}
  gated: {model: gated, inputs: *inputs}
  mult: {model: mult, inputs: *inputs}
options:
  multilingual:
    features:
      roberta: {model: FacebookAI/xlm-roberta-base, layers: [6, 8, 10, 12]}
