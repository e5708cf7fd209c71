# QAP (Li et al., 2023) on IEMOCAP, with ALBERT and VGG fine-tuned as in the paper.
# docs/qap.md has the command for each table, and docs/settings.md explains every key.
corpus: {format: iemocap, keep: &six [angry, excited, frustrated, happy, neutral, sad]}
# The paper scores each emotion against the rest.
task: {kind: multilabel, classes: *six}
split: {lists: "{corpus}/dai_split"}
features:
  albert: {extractor: text, model: albert/albert-base-v2, layers: [0]}
  polarity: {extractor: polarity}
  vgg-sound: {extractor: vgg, input: spectrogram, layers: [0]}
  opensmile: {extractor: opensmile, level: frames}
  faces: {extractor: faces, detector: yunet, rate: 2}
  vgg-faces: {extractor: vgg, input: faces, layers: [0], size: 64, most: 100}
  openface: {extractor: openface}
models:
  qap: &qap
    model: qap
    inputs: {text: albert, audio: vgg-sound, video: vgg-faces}
    phases: {text: polarity, audio: opensmile, video: openface}
    adapters:
      albert: &tail {tail: all, tail_lr: 3.0e-5}
      vgg-sound: *tail
      vgg-faces: *tail
    # Table 9.
    width: 100
    max_length: 100
    unitary_learning_rate: 5.0e-5
    train: {lr: 3.0e-5, batch_size: 16}
    seeds: 3
    paper: {binary_accuracy: 0.868, f1: 0.608}

x-baseline: &baseline
  inputs: {text: glove, audio: opensmile, video: openface}
  max_length: 100
  train: {batch_size: 16}
  seeds: 3

options:
  all: {with: [table1, table3, table4, table5, table6, table7]}
  table1:
    features:
      glove: {extractor: glove, vectors: glove.840B.300d.txt}
    models:
      lf-lstm:
        <<: *baseline
        model: late
        encoder: lstm
        paper: {binary_accuracy: 0.718, f1: 0.495}
      lf-trans:
        <<: *baseline
        model: late
        encoder: transformer
        paper: {binary_accuracy: 0.788, f1: 0.503}
      mult:
        <<: *baseline
        model: mult
        future_mask: true
        paper: {binary_accuracy: 0.776, f1: 0.569}
  table3:
    models:
      qap-pure: {<<: *qap, state: pure, paper: {binary_accuracy: 0.843, f1: 0.579}}
      qap-concat: {<<: *qap, combine: concat, paper: {binary_accuracy: 0.852, f1: 0.574}}
      qap-no-phase: {<<: *qap, phases: {}, paper: {binary_accuracy: 0.847, f1: 0.581}}
      qap-no-sentiwordnet:
        <<: *qap
        phases: {audio: opensmile, video: openface}
        paper: {binary_accuracy: 0.858, f1: 0.595}
  table4:
    models:
      qap-hard: {<<: *qap, selection: hard, paper: {binary_accuracy: 0.853, f1: 0.587}}
      qap-t-v-a: {<<: *qap, orders: [t-v-a], paper: {binary_accuracy: 0.834, f1: 0.571}}
      qap-t-a-v: {<<: *qap, orders: [t-a-v], paper: {binary_accuracy: 0.832, f1: 0.569}}
      qap-a-v-t: {<<: *qap, orders: [a-v-t], paper: {binary_accuracy: 0.818, f1: 0.562}}
      qap-a-t-v: {<<: *qap, orders: [a-t-v], paper: {binary_accuracy: 0.824, f1: 0.572}}
      qap-v-a-t: {<<: *qap, orders: [v-a-t], paper: {binary_accuracy: 0.805, f1: 0.558}}
      qap-v-t-a: {<<: *qap, orders: [v-t-a], paper: {binary_accuracy: 0.808, f1: 0.561}}
  table5:
    models:
      qap-video-first:
        <<: *qap
        orders: [v-a-t, v-t-a]
        paper: {binary_accuracy: 0.851, f1: 0.584}
      qap-audio-first:
        <<: *qap
        orders: [a-t-v, a-v-t]
        paper: {binary_accuracy: 0.848, f1: 0.575}
      qap-4-orders:
        <<: *qap
        orders: [t-v-a, t-a-v, v-a-t, v-t-a]
        paper: {binary_accuracy: 0.865, f1: 0.613}
      qap-6-orders:
        <<: *qap
        orders: [t-v-a, t-a-v, v-a-t, v-t-a, a-t-v, a-v-t]
        paper: {binary_accuracy: 0.873, f1: 0.616}
  table6:
    models:
      qap-non-orthogonal:
        <<: *qap
        measurement: non-orthogonal
        paper: {binary_accuracy: 0.842, f1: 0.575}
      qap-flatten:
        <<: *qap
        measurement: flatten
        paper: {binary_accuracy: 0.848, f1: 0.581}
  table7:
    models:
      qap-no-text:
        <<: *qap
        inputs: {audio: vgg-sound, video: vgg-faces}
        phases: {audio: opensmile, video: openface}
        adapters: {vgg-sound: *tail, vgg-faces: *tail}
        paper: {binary_accuracy: 0.658, f1: 0.406}
      qap-no-video:
        <<: *qap
        inputs: {text: albert, audio: vgg-sound}
        phases: {text: polarity, audio: opensmile}
        adapters: {albert: *tail, vgg-sound: *tail}
        paper: {binary_accuracy: 0.803, f1: 0.549}
      qap-no-audio:
        <<: *qap
        inputs: {text: albert, video: vgg-faces}
        phases: {text: polarity, video: openface}
        adapters: {albert: *tail, vgg-faces: *tail}
        paper: {binary_accuracy: 0.819, f1: 0.553}
  # The cheap choice: the encoders' top layers are stored, and only QAP is trained.
  frozen:
    features:
      albert: {layers: [-1]}
      vgg-sound: {layers: [-1]}
      vgg-faces: {layers: [-1], size: 112}
    models:
      "qap*":
        adapters: {albert: null, vgg-sound: null, vgg-faces: null}
        unitary_learning_rate: 0.05
        train: {lr: 1.0e-3}
  # Dai et al.'s split has the same speakers on every side. This one tests on unseen ones.
  sessions:
    split: {lists: null, folds: 5, by: session}
