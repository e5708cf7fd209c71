# The demo: 72 synthetic clips, in which the picture, the sound and the words each give away one
# emotion. Its scores show that the pipeline works, and nothing about real people.
# docs/settings.md explains every key.
corpus: {synthetic: true}
task: {kind: multiclass}
features:
  albert: {extractor: text, model: albert/albert-base-v2}
  faces: {extractor: faces, detector: frame, rate: 3}
  vgg-faces: {extractor: vgg, input: faces, size: 64}
  vgg-sound: {extractor: vgg, input: spectrogram}
  opensmile: {extractor: opensmile, level: frames}
models:
  qap:
    model: qap
    inputs: {text: albert, audio: vgg-sound, video: vgg-faces}
    phases: {audio: opensmile}
    seeds: 2
    train: &train {batch_size: 8, epochs: 30, patience: 10, select: loss}
  mult:
    model: mult
    inputs: &inputs {text: albert, audio: opensmile, video: vgg-faces}
    layers: 2
    max_length: 32
    seeds: 2
    train: *train
  mult-to-text:
    model: mult
    inputs: *inputs
    targets: [text]
    layers: 2
    max_length: 32
    seeds: 2
    train: *train
ensembles:
  ensemble: {members: [qap, mult, mult-to-text]}
