# The stronger baseline (Yang and Ogata) on CMU-MOSI: MulT on pretrained features, ten runs a row.
# Rows have the paper's names. L is GloVe, L1 roberta-large and L2 roberta-large-mnli; A is COVAREP
# and A1 SpeechBERT; V is Facet and V1 FAb-Net. As is openSMILE and Vo OpenFace, which the paper
# does not use. docs/stronger-baseline.md has the command for each table.
x-features:
  - &glove {extractor: glove, vectors: glove.840B.300d.txt}
  - &roberta {extractor: text, model: FacebookAI/roberta-large, layers: [-2], pool: mean}
  - &mnli {extractor: text, model: FacebookAI/roberta-large-mnli, layers: [-2], pool: mean}
  - &covarep
    extractor: imported
    file: "{corpus}/CMU_MOSI_COVAREP.csd"
    columns: [1, 3, 6, 25, 60]
  - &speechbert {extractor: speechbert, layers: [-2], pool: mean}
  - &opensmile {extractor: opensmile, level: frames}
  - &facet
    extractor: imported
    file: "{corpus}/CMU_MOSI_Visual_Facet_41.csd"
    columns: [0, 2, 5, 10, 11, 12, 14, 17, 20, 21, 22, 24, 25, 29, 30, 31, 32, 36, 37, 40]
  - &faces {extractor: faces, detector: insightface, rate: 30}
  - &fabnet {extractor: fabnet, most: 300}
  - &openface {extractor: openface}
x-models:
  - &mult  # Tsai et al.'s settings for MOSI
    model: mult
    width: 40
    heads: 10
    layers: 4
    text_kernel: 1
    audio_kernel: 3
    video_kernel: 3
    future_mask: true
    text_dropout: 0.2
    attention_dropout: 0.2
    output_dropout: 0.1
    train:
      lr: 1.0e-3
      batch_size: 128
      epochs: 100
      patience: null
      clip: 0.8
      loss: l1
      schedule: plateau
      plateau: 20
    seeds: 10
  - &mult-covarep {<<: *mult, adapters: {covarep: &maxabs {scale: maxabs}}}
  - &mult-facet {<<: *mult, adapters: {facet: *maxabs}}
  - &mult-covarep-facet {<<: *mult, adapters: {covarep: *maxabs, facet: *maxabs}}

# The ensemble that the paper recommends, and its two members.
corpus: {format: mosi}
task: {kind: sentiment}
features: {mnli: *mnli, covarep: *covarep, facet: *facet, faces: *faces, fabnet: *fabnet}
models:
  L2-A-V1:
    <<: *mult-covarep
    inputs: {text: mnli, audio: covarep, video: fabnet}
    paper: {acc7: 0.419, acc2: 0.859, f1: 0.859, mae: 0.733, corr: 0.810}
  L2-A-V:
    <<: *mult-covarep-facet
    inputs: {text: mnli, audio: covarep, video: facet}
    paper: {acc7: 0.433, acc2: 0.852, f1: 0.851, mae: 0.740, corr: 0.795}
ensembles:
  L2-A-V1_L2-A-V:
    members: [L2-A-V1, L2-A-V]
    best: 1
    paper: {acc7: 0.445, acc2: 0.870, f1: 0.870, mae: 0.691, corr: 0.815}

options:
  all: {with: [table1, table2, table3]}
  table1:
    features:
      glove: *glove
      roberta: *roberta
      speechbert: *speechbert
    models:
      L-A-V:
        <<: *mult-covarep-facet
        inputs: {text: glove, audio: covarep, video: facet}
        paper: {acc7: 0.345, acc2: 0.783, f1: 0.782, mae: 1.013, corr: 0.648}
      L1-A1-V:
        <<: *mult-facet
        inputs: {text: roberta, audio: speechbert, video: facet}
        paper: {acc7: 0.375, acc2: 0.843, f1: 0.843, mae: 0.841, corr: 0.740}
      L1-A1-V1: &L1-A1-V1
        <<: *mult
        inputs: {text: roberta, audio: speechbert, video: fabnet}
        paper: {acc7: 0.403, acc2: 0.839, f1: 0.839, mae: 0.799, corr: 0.758}
      L1-A-V1:
        <<: *mult-covarep
        inputs: {text: roberta, audio: covarep, video: fabnet}
        paper: {acc7: 0.415, acc2: 0.843, f1: 0.843, mae: 0.755, corr: 0.787}
      L1-A-V:
        <<: *mult-covarep-facet
        inputs: {text: roberta, audio: covarep, video: facet}
        paper: {acc7: 0.416, acc2: 0.834, f1: 0.835, mae: 0.757, corr: 0.777}
      L2-A1-V:
        <<: *mult-facet
        inputs: {text: mnli, audio: speechbert, video: facet}
        paper: {acc7: 0.397, acc2: 0.859, f1: 0.859, mae: 0.792, corr: 0.783}
      L2-A1-V1: &L2-A1-V1
        <<: *mult
        inputs: {text: mnli, audio: speechbert, video: fabnet}
        paper: {acc7: 0.407, acc2: 0.860, f1: 0.860, mae: 0.775, corr: 0.786}
    ensembles:
      two_L2-A-V:
        members: [L2-A-V]
        best: 2
        paper: {acc7: 0.449, acc2: 0.866, f1: 0.866, mae: 0.703, corr: 0.808}
      L2-A1-V_L2-A1-V1:
        members: [L2-A1-V, L2-A1-V1]
        best: 1
        paper: {acc7: 0.431, acc2: 0.873, f1: 0.873, mae: 0.758, corr: 0.796}
  table2:
    features:
      glove: *glove
      roberta: *roberta
      speechbert: *speechbert
    models:
      L: &L
        <<: *mult
        inputs: {text: glove}
        paper: {acc7: 0.352, acc2: 0.774, f1: 0.773, mae: 0.996, corr: 0.640}
      L1: &L1
        <<: *mult
        inputs: {text: roberta}
        paper: {acc7: 0.411, acc2: 0.831, f1: 0.831, mae: 0.781, corr: 0.764}
      L2: &L2
        <<: *mult
        inputs: {text: mnli}
        paper: {acc7: 0.426, acc2: 0.867, f1: 0.866, mae: 0.722, corr: 0.807}
      A:
        <<: *mult-covarep
        inputs: {audio: covarep}
        paper: {acc7: 0.168, acc2: 0.495, f1: 0.548, mae: 1.443, corr: 0.183}
      A1: &A1
        <<: *mult
        inputs: {audio: speechbert}
        paper: {acc7: 0.162, acc2: 0.518, f1: 0.547, mae: 1.419, corr: 0.116}
      V:
        <<: *mult-facet
        inputs: {video: facet}
        paper: {acc7: 0.192, acc2: 0.561, f1: 0.558, mae: 1.389, corr: 0.174}
      V1: &V1
        <<: *mult
        inputs: {video: fabnet}
        paper: {acc7: 0.181, acc2: 0.576, f1: 0.597, mae: 1.392, corr: 0.101}
      A-V-to-L:
        <<: *mult-covarep-facet
        inputs: {text: glove, audio: covarep, video: facet}
        targets: [text]
        paper: {acc7: 0.359, acc2: 0.764, f1: 0.763, mae: 1.047, corr: 0.592}
      A1-V-to-L2:
        <<: *mult-facet
        inputs: {text: mnli, audio: speechbert, video: facet}
        targets: [text]
        paper: {acc7: 0.392, acc2: 0.853, f1: 0.853, mae: 0.810, corr: 0.775}
      A1-V1-to-L2: &A1-V1-to-L2
        <<: *mult
        inputs: {text: mnli, audio: speechbert, video: fabnet}
        targets: [text]
        paper: {acc7: 0.404, acc2: 0.854, f1: 0.854, mae: 0.794, corr: 0.773}
      A-V1-to-L2:
        <<: *mult-covarep
        inputs: {text: mnli, audio: covarep, video: fabnet}
        targets: [text]
        paper: {acc7: 0.425, acc2: 0.862, f1: 0.862, mae: 0.735, corr: 0.809}
      A-V-to-L2:
        <<: *mult-covarep-facet
        inputs: {text: mnli, audio: covarep, video: facet}
        targets: [text]
        paper: {acc7: 0.433, acc2: 0.856, f1: 0.856, mae: 0.727, corr: 0.793}
      L-V-to-A:
        <<: *mult-covarep-facet
        inputs: {text: glove, audio: covarep, video: facet}
        targets: [audio]
        paper: {acc7: 0.337, acc2: 0.771, f1: 0.770, mae: 0.999, corr: 0.645}
      L2-V-to-A1:
        <<: *mult-facet
        inputs: {text: mnli, audio: speechbert, video: facet}
        targets: [audio]
        paper: {acc7: 0.411, acc2: 0.866, f1: 0.866, mae: 0.764, corr: 0.792}
      L2-V1-to-A1: &L2-V1-to-A1
        <<: *mult
        inputs: {text: mnli, audio: speechbert, video: fabnet}
        targets: [audio]
        paper: {acc7: 0.400, acc2: 0.866, f1: 0.866, mae: 0.769, corr: 0.798}
      L2-V1-to-A:
        <<: *mult-covarep
        inputs: {text: mnli, audio: covarep, video: fabnet}
        targets: [audio]
        paper: {acc7: 0.409, acc2: 0.858, f1: 0.858, mae: 0.731, corr: 0.810}
      L2-V-to-A:
        <<: *mult-covarep-facet
        inputs: {text: mnli, audio: covarep, video: facet}
        targets: [audio]
        paper: {acc7: 0.430, acc2: 0.864, f1: 0.864, mae: 0.716, corr: 0.808}
      L-A-to-V:
        <<: *mult-covarep-facet
        inputs: {text: glove, audio: covarep, video: facet}
        targets: [video]
        paper: {acc7: 0.347, acc2: 0.790, f1: 0.790, mae: 0.971, corr: 0.652}
      L2-A1-to-V:
        <<: *mult-facet
        inputs: {text: mnli, audio: speechbert, video: facet}
        targets: [video]
        paper: {acc7: 0.393, acc2: 0.867, f1: 0.867, mae: 0.808, corr: 0.786}
      L2-A1-to-V1: &L2-A1-to-V1
        <<: *mult
        inputs: {text: mnli, audio: speechbert, video: fabnet}
        targets: [video]
        paper: {acc7: 0.384, acc2: 0.856, f1: 0.856, mae: 0.830, corr: 0.772}
      L2-A-to-V1:
        <<: *mult-covarep
        inputs: {text: mnli, audio: covarep, video: fabnet}
        targets: [video]
        paper: {acc7: 0.406, acc2: 0.861, f1: 0.860, mae: 0.755, corr: 0.815}
      L2-A-to-V:
        <<: *mult-covarep-facet
        inputs: {text: mnli, audio: covarep, video: facet}
        targets: [video]
        paper: {acc7: 0.418, acc2: 0.863, f1: 0.862, mae: 0.732, corr: 0.801}
  table3:
    features:
      glove: *glove
      speechbert: *speechbert
    models:
      L-A:
        <<: *mult-covarep
        inputs: {text: glove, audio: covarep}
        paper: {acc7: 0.353, acc2: 0.795, f1: 0.794, mae: 0.965, corr: 0.675}
      L-to-A:
        <<: *mult-covarep
        inputs: {text: glove, audio: covarep}
        targets: [audio]
        paper: {acc7: 0.346, acc2: 0.768, f1: 0.767, mae: 1.033, corr: 0.620}
      A-to-L:
        <<: *mult-covarep
        inputs: {text: glove, audio: covarep}
        targets: [text]
        paper: {acc7: 0.349, acc2: 0.785, f1: 0.784, mae: 1.005, corr: 0.649}
      L2-A1: &L2-A1
        <<: *mult
        inputs: {text: mnli, audio: speechbert}
        paper: {acc7: 0.403, acc2: 0.855, f1: 0.855, mae: 0.802, corr: 0.774}
      L2-to-A1: &L2-to-A1
        <<: *mult
        inputs: {text: mnli, audio: speechbert}
        targets: [audio]
        paper: {acc7: 0.411, acc2: 0.864, f1: 0.863, mae: 0.764, corr: 0.798}
      A1-to-L2: &A1-to-L2
        <<: *mult
        inputs: {text: mnli, audio: speechbert}
        targets: [text]
        paper: {acc7: 0.393, acc2: 0.849, f1: 0.848, mae: 0.817, corr: 0.764}
      L2-A:
        <<: *mult-covarep
        inputs: {text: mnli, audio: covarep}
        paper: {acc7: 0.422, acc2: 0.865, f1: 0.865, mae: 0.733, corr: 0.809}
      L2-to-A:
        <<: *mult-covarep
        inputs: {text: mnli, audio: covarep}
        targets: [audio]
        paper: {acc7: 0.419, acc2: 0.868, f1: 0.868, mae: 0.709, corr: 0.814}
      A-to-L2:
        <<: *mult-covarep
        inputs: {text: mnli, audio: covarep}
        targets: [text]
        paper: {acc7: 0.426, acc2: 0.863, f1: 0.863, mae: 0.719, corr: 0.809}
    ensembles:
      two_A-to-L2:
        members: [A-to-L2]
        best: 2
        paper: {acc7: 0.433, acc2: 0.878, f1: 0.878, mae: 0.690, corr: 0.824}
      L2-A_A-to-L2:
        members: [L2-A, A-to-L2]
        best: 1
        paper: {acc7: 0.446, acc2: 0.873, f1: 0.874, mae: 0.690, corr: 0.821}
  # Table 2's two RoBERTa rows alone, which need nothing but the transcripts.
  text:
    features: {roberta: *roberta, covarep: null, facet: null, faces: null, fabnet: null}
    models:
      L1: *L1
      L2: *L2
      L2-A-V1: null
      L2-A-V: null
    ensembles: {L2-A-V1_L2-A-V: null}

  # COVAREP and Facet cannot be computed for new clips. These rows use openSMILE and OpenFace in
  # their place, so the paper has no figures for them.
  open:
    features: {opensmile: *opensmile, openface: *openface, covarep: null, facet: null}
    models:
      L2-A-V1: null
      L2-A-V: null
      L2-As-V1: {<<: *mult, inputs: {text: mnli, audio: opensmile, video: fabnet}}
      L2-As-Vo: {<<: *mult, inputs: {text: mnli, audio: opensmile, video: openface}}
    ensembles:
      L2-A-V1_L2-A-V: null
      L2-As-V1_L2-As-Vo: {members: [L2-As-V1, L2-As-Vo], best: 1}
  open-all: {with: [open-table1, open-table2, open-table3]}
  open-table1:
    with: [open]
    features:
      glove: *glove
      roberta: *roberta
      speechbert: *speechbert
    models:
      L-As-Vo: {<<: *mult, inputs: {text: glove, audio: opensmile, video: openface}}
      L1-A1-Vo: {<<: *mult, inputs: {text: roberta, audio: speechbert, video: openface}}
      L1-A1-V1: *L1-A1-V1
      L1-As-V1: {<<: *mult, inputs: {text: roberta, audio: opensmile, video: fabnet}}
      L1-As-Vo: {<<: *mult, inputs: {text: roberta, audio: opensmile, video: openface}}
      L2-A1-Vo: {<<: *mult, inputs: {text: mnli, audio: speechbert, video: openface}}
      L2-A1-V1: *L2-A1-V1
    ensembles:
      two_L2-As-Vo: {members: [L2-As-Vo], best: 2}
      L2-A1-Vo_L2-A1-V1: {members: [L2-A1-Vo, L2-A1-V1], best: 1}
  open-table2:
    with: [open]
    features:
      glove: *glove
      roberta: *roberta
      speechbert: *speechbert
    models:
      L: *L
      L1: *L1
      L2: *L2
      As: {<<: *mult, inputs: {audio: opensmile}}
      A1: *A1
      Vo: {<<: *mult, inputs: {video: openface}}
      V1: *V1
      As-Vo-to-L:
        <<: *mult
        inputs: {text: glove, audio: opensmile, video: openface}
        targets: [text]
      A1-Vo-to-L2:
        <<: *mult
        inputs: {text: mnli, audio: speechbert, video: openface}
        targets: [text]
      A1-V1-to-L2: *A1-V1-to-L2
      As-V1-to-L2:
        <<: *mult
        inputs: {text: mnli, audio: opensmile, video: fabnet}
        targets: [text]
      As-Vo-to-L2:
        <<: *mult
        inputs: {text: mnli, audio: opensmile, video: openface}
        targets: [text]
      L-Vo-to-As:
        <<: *mult
        inputs: {text: glove, audio: opensmile, video: openface}
        targets: [audio]
      L2-Vo-to-A1:
        <<: *mult
        inputs: {text: mnli, audio: speechbert, video: openface}
        targets: [audio]
      L2-V1-to-A1: *L2-V1-to-A1
      L2-V1-to-As:
        <<: *mult
        inputs: {text: mnli, audio: opensmile, video: fabnet}
        targets: [audio]
      L2-Vo-to-As:
        <<: *mult
        inputs: {text: mnli, audio: opensmile, video: openface}
        targets: [audio]
      L-As-to-Vo:
        <<: *mult
        inputs: {text: glove, audio: opensmile, video: openface}
        targets: [video]
      L2-A1-to-Vo:
        <<: *mult
        inputs: {text: mnli, audio: speechbert, video: openface}
        targets: [video]
      L2-A1-to-V1: *L2-A1-to-V1
      L2-As-to-V1:
        <<: *mult
        inputs: {text: mnli, audio: opensmile, video: fabnet}
        targets: [video]
      L2-As-to-Vo:
        <<: *mult
        inputs: {text: mnli, audio: opensmile, video: openface}
        targets: [video]
  open-table3:
    with: [open]
    features:
      glove: *glove
      speechbert: *speechbert
    models:
      L-As: {<<: *mult, inputs: {text: glove, audio: opensmile}}
      L-to-As: {<<: *mult, inputs: {text: glove, audio: opensmile}, targets: [audio]}
      As-to-L: {<<: *mult, inputs: {text: glove, audio: opensmile}, targets: [text]}
      L2-A1: *L2-A1
      L2-to-A1: *L2-to-A1
      A1-to-L2: *A1-to-L2
      L2-As: {<<: *mult, inputs: {text: mnli, audio: opensmile}}
      L2-to-As: {<<: *mult, inputs: {text: mnli, audio: opensmile}, targets: [audio]}
      As-to-L2: {<<: *mult, inputs: {text: mnli, audio: opensmile}, targets: [text]}
    ensembles:
      two_As-to-L2: {members: [As-to-L2], best: 2}
      L2-As_As-to-L2: {members: [L2-As, As-to-L2], best: 1}
