# The demo: 72 synthetic clips, in which the picture, the sound and the words each give away one
# emotion. Its scores show that the pipeline works, and nothing about real people.
# docs/settings.md explains every key.

corpus:
  path: pipeline/demo/corpus/manifest.csv
  format: manifest
  language: en
  unreadable: fail
  synthetic: true
  encoding: null
  columns: {}
  recordings: null
  merge: {}
  keep: []
  drop: []

task:
  kind: multiclass
  columns: []
  classes: []

split:
  folds: null
  by: speaker
  given: true
  lists: null
  valid: 0.15
  test: 0.2
  seed: 0

features:
  albert:
    extractor: text
    model: albert/albert-base-v2
    layers: [-1]
    pool: none
    case: auto
    hypothesis: null
    precision: fp32
  faces:
    extractor: faces
    detector: frame
    rate: 3.0
    size: 640
    confidence: 0.6
  vgg-faces:
    extractor: vgg
    faces: faces
    input: faces
    model: timm/vgg16.tv_in1k
    layers: [-1]
    pool: mean
    size: 64
    most: 300
    precision: fp32
  vgg-sound:
    extractor: vgg
    faces: faces
    input: spectrogram
    model: timm/vgg16.tv_in1k
    layers: [-1]
    pool: mean
    size: 112
    most: 300
    precision: fp32
  opensmile:
    extractor: opensmile
    set: eGeMAPSv02
    level: frames

models:
  qap:
    model: qap
    inputs:
      text: albert
      audio: vgg-sound
      video: vgg-faces
    adapters: {}
    train:
      lr: 0.001
      weight_decay: 0.0
      batch_size: 8
      epochs: 30
      patience: 10
      select: loss
      clip: 1.0
      schedule: constant
      plateau: 20
      warmup: 0.0
      loss: l1
      class_loss: cross_entropy
      class_weights: true
      label_smoothing: 0.0
      mixed_precision: true
      threads: null
    seeds: 2
    paper: {}
    phases:
      audio: opensmile
    width: 64
    layers: 1
    max_length: 100
    heads: 4
    phase_layers: 1
    orders: []
    selection: soft
    state: mixed
    combine: complex
    measurement: orthogonal
    learn_temperature: true
    scale_probabilities: true
    dropout: 0.1
    unitary_learning_rate: 0.05
  mult:
    model: mult
    inputs:
      text: albert
      audio: opensmile
      video: vgg-faces
    adapters: {}
    train:
      lr: 0.001
      weight_decay: 0.0
      batch_size: 8
      epochs: 30
      patience: 10
      select: loss
      clip: 1.0
      schedule: constant
      plateau: 20
      warmup: 0.0
      loss: l1
      class_loss: cross_entropy
      class_weights: true
      label_smoothing: 0.0
      mixed_precision: true
      threads: null
    seeds: 2
    paper: {}
    targets: []
    width: 40
    heads: 10
    layers: 2
    text_kernel: 1
    audio_kernel: 3
    video_kernel: 3
    max_length: 32
    future_mask: false
    text_dropout: 0.2
    attention_dropout: 0.2
    dropout: 0.0
    output_dropout: 0.1
  mult-to-text:
    model: mult
    inputs:
      text: albert
      audio: opensmile
      video: vgg-faces
    adapters: {}
    train:
      lr: 0.001
      weight_decay: 0.0
      batch_size: 8
      epochs: 30
      patience: 10
      select: loss
      clip: 1.0
      schedule: constant
      plateau: 20
      warmup: 0.0
      loss: l1
      class_loss: cross_entropy
      class_weights: true
      label_smoothing: 0.0
      mixed_precision: true
      threads: null
    seeds: 2
    paper: {}
    targets: [text]
    width: 40
    heads: 10
    layers: 2
    text_kernel: 1
    audio_kernel: 3
    video_kernel: 3
    max_length: 32
    future_mask: false
    text_dropout: 0.2
    attention_dropout: 0.2
    dropout: 0.0
    output_dropout: 0.1

ensembles:
  ensemble:
    members: [qap, mult, mult-to-text]
    best: null
    paper: {}

evaluate:
  test: true
  resamples: 1000
  confidence: 0.95
  unit: auto

runtime:
  device: auto
  workers: null
  batch_size: null
  clip_timeout: 600.0
  scheduler: null
