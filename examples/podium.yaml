# All five contests between three small local models, on a laptop's CPU:
#
#     podium run --config examples/podium.yaml
#
# It needs the [local] extra, and downloads 1.2 GB of models. Ranking needs three contestants.

contestants:
  - name: 360M
    model: hf/HuggingFaceTB/SmolLM2-360M-Instruct
  - name: 135M
    model: hf/HuggingFaceTB/SmolLM2-135M-Instruct
  - name: 135M-base
    model: hf/HuggingFaceTB/SmolLM2-135M

contests:
  quiz:
    n: 40
  jeopardy:
    short: true
  needle:
    lengths: [300, 600]
    depths: [0, 50, 100]
  tictactoe:
    games: 2
    # Models this small almost never write a legal move by themselves.
    constrained: true
  # With no file of its own, it ranks the quiz's answers without their key.
  rank:
