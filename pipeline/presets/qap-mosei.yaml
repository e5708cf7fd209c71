# QAP (Li et al., 2023) on CMU-MOSEI's emotions, with ALBERT and VGG fine-tuned as in the paper.
# docs/qap.md has the command for each table, and docs/settings.md explains every key.
corpus: {format: mosei}
task: {kind: multilabel, columns: [anger, disgust, fear, happy, sad, surprise]}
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
    unitary_learning_rate: 8.0e-6
    train: {lr: 3.0e-5, batch_size: 16}
    seeds: 3
    paper: {wacc: 0.689, f1: 0.499}

x-baseline: &baseline
  inputs: {text: glove, audio: opensmile, video: openface}
  max_length: 100
  train: {batch_size: 16}
  seeds: 3

options:
  all: {with: [table2, table3, table4, table5, table6, table7]}
  table2:
    features:
      glove: {extractor: glove, vectors: glove.840B.300d.txt}
    models:
      lf-lstm:
        <<: *baseline
        model: late
        encoder: lstm
        paper: {wacc: 0.631, f1: 0.433}
      lf-trans:
        <<: *baseline
        model: late
        encoder: transformer
        paper: {wacc: 0.641, f1: 0.444}
      mult:
        <<: *baseline
        model: mult
        future_mask: true
        paper: {wacc: 0.654, f1: 0.452}
  table3:
    models:
      qap-pure: {<<: *qap, state: pure, paper: {wacc: 0.656, f1: 0.463}}
      qap-concat: {<<: *qap, combine: concat, paper: {wacc: 0.674, f1: 0.469}}
      qap-no-phase: {<<: *qap, phases: {}, paper: {wacc: 0.646, f1: 0.458}}
      qap-no-sentiwordnet:
        <<: *qap
        phases: {audio: opensmile, video: openface}
        paper: {wacc: 0.679, f1: 0.477}
  table4:
    models:
      qap-hard: {<<: *qap, selection: hard, paper: {wacc: 0.669, f1: 0.475}}
      qap-t-v-a: {<<: *qap, orders: [t-v-a], paper: {wacc: 0.665, f1: 0.457}}
      qap-t-a-v: {<<: *qap, orders: [t-a-v], paper: {wacc: 0.648, f1: 0.447}}
      qap-a-v-t: {<<: *qap, orders: [a-v-t], paper: {wacc: 0.639, f1: 0.440}}
      qap-a-t-v: {<<: *qap, orders: [a-t-v], paper: {wacc: 0.642, f1: 0.435}}
      qap-v-a-t: {<<: *qap, orders: [v-a-t], paper: {wacc: 0.631, f1: 0.430}}
      qap-v-t-a: {<<: *qap, orders: [v-t-a], paper: {wacc: 0.639, f1: 0.434}}
  table5:
    models:
      qap-video-first:
        <<: *qap
        orders: [v-a-t, v-t-a]
        paper: {wacc: 0.667, f1: 0.463}
      qap-audio-first:
        <<: *qap
        orders: [a-t-v, a-v-t]
        paper: {wacc: 0.664, f1: 0.458}
      qap-4-orders:
        <<: *qap
        orders: [t-v-a, t-a-v, v-a-t, v-t-a]
        paper: {wacc: 0.674, f1: 0.490}
      qap-6-orders:
        <<: *qap
        orders: [t-v-a, t-a-v, v-a-t, v-t-a, a-t-v, a-v-t]
        paper: {wacc: 0.697, f1: 0.506}
  table6:
    models:
      qap-non-orthogonal:
        <<: *qap
        measurement: non-orthogonal
        paper: {wacc: 0.659, f1: 0.473}
      qap-flatten:
        <<: *qap
        measurement: flatten
        paper: {wacc: 0.657, f1: 0.469}
  table7:
    models:
      qap-no-text:
        <<: *qap
        inputs: {audio: vgg-sound, video: vgg-faces}
        phases: {audio: opensmile, video: openface}
        adapters: {vgg-sound: *tail, vgg-faces: *tail}
        paper: {wacc: 0.535, f1: 0.397}
      qap-no-video:
        <<: *qap
        inputs: {text: albert, audio: vgg-sound}
        phases: {text: polarity, audio: opensmile}
        adapters: {albert: *tail, vgg-sound: *tail}
        paper: {wacc: 0.622, f1: 0.426}
      qap-no-audio:
        <<: *qap
        inputs: {text: albert, video: vgg-faces}
        phases: {text: polarity, video: openface}
        adapters: {albert: *tail, vgg-faces: *tail}
        paper: {wacc: 0.614, f1: 0.421}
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
  # CMU's own split, which needs no lists.
  standard-split:
    split: {lists: null}
