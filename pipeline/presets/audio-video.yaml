# For video with sound, where the words are unknown or do not matter.
# docs/settings.md explains every key.
features:
  whisper: {extractor: speech, model: openai/whisper-small, layers: [5, 7, 9, 11], average: 4}
  opensmile: {extractor: opensmile, level: frames}
  faces: {extractor: faces, detector: yunet, rate: 5}
  motion: {extractor: face-motion}
  dinov2: {extractor: image, model: facebook/dinov2-small, layers: [6, 9, 12], size: 112}
models:
  probe: {model: probe, inputs: &inputs {audio: whisper, video: dinov2}}
  gated: {model: gated, inputs: *inputs}
  qap: {model: qap, inputs: *inputs, phases: {audio: opensmile, video: motion}}
  mult: {model: mult, inputs: *inputs, layers: 2}
ensembles:
  ensemble: {members: [gated, qap, mult]}
