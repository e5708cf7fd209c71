# For sound alone, where the words are unknown or do not matter.
# docs/settings.md explains every key.
features:
  whisper: {extractor: speech, model: openai/whisper-small, layers: [5, 7, 9, 11], average: 4}
models:
  probe: {model: probe, inputs: &inputs {audio: whisper}}
  gated: {model: gated, inputs: *inputs}
