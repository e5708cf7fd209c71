# Every study has this same pipeline. What it does is set in params.yaml.
# With `exec` a stage is DVC's own child in any shell, and so notices when DVC is killed.
stages:
  plan:
    desc: Check the settings, read the corpus, and see what the feature store lacks.
    cmd:
      - command -v trimodal > /dev/null || echo Activate the environment that has trimodal.
      - exec trimodal stage plan
    always_changed: true
    outs:
      - data/plan:
          persist: true  # stands in for the corpus and the weights where they are absent
      - data/code

  extract:
    desc: Compute the missing features in a Prefect flow, and link the study's shards.
    cmd: exec trimodal stage extract
    deps:
      - data/plan
    params:
      - corpus
    outs:
      - data/features
      - data/inputs

  train:
    foreach: ${models}
    do:
      desc: Train the runs of one model that are not finished yet, and score them.
      cmd: exec trimodal stage train ${key}
      deps:
        - data/inputs/${key}.json
        - data/code/models/${key}
        - data/code/results
      params:
        - models.${key}
        - evaluate
      outs:
        - data/done/train/${key}
        - results/${key}/predictions.csv
        - results/${key}/model
        - results/${key}/details
      metrics:
        - results/${key}/metrics.json
      plots:
        - results/${key}/plots/curve.csv:
            x: epoch
            y: valid_loss
        - results/${key}/plots/outcomes.csv:
            template: confusion
            x: prediction
            y: label

  ensemble:
    foreach: ${ensembles}
    do:
      desc: Average saved predictions, and score them.
      cmd: exec trimodal stage ensemble ${key}
      deps:
        - data/done/train
        - data/code/results
      params:
        - ensembles.${key}
        - evaluate
      outs:
        - data/done/ensemble/${key}
        - results/${key}/predictions.csv
        - results/${key}/model
        - results/${key}/details
      metrics:
        - results/${key}/metrics.json
      plots:
        - results/${key}/plots/outcomes.csv:
            template: confusion
            x: prediction
            y: label

  report:
    desc: Compare every model and ensemble.
    cmd: exec trimodal stage report
    deps:
      - data/done
      - data/plan
      - data/code/report
    params:
      - models
      - ensembles
      - evaluate
    outs:
      - results/report.html
      - results/summary.json
