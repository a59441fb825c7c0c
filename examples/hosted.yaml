# Copy this to podium.yaml where you run Podium, and keep your keys in a .env file beside it.
# `podium check` tests every seat; `podium quiz FILE` with no -m plays them all.

# Seconds for one whole reply.
timeout_s: 900

contestants:
  # The short form is what you would write after -m.
  - ollama/llama3.2

  - name: claude
    model: anthropic/claude-sonnet-4-5
    color: "#d55e00"
    # Sent to the service exactly as written.
    params:
      thinking: {type: enabled, budget_tokens: 2000}

  - name: gpt
    model: openai/gpt-4.1-mini
    # Replaces the contest's system prompt for this seat.
    system: Answer in as few words as you can.
    # Optional: Podium finds an endpoint's capacity by itself.
    limits: {concurrency: 8, requests_per_minute: 500, tokens_per_minute: 200000}

  # Under `api`, the model is the endpoint's own name for it, slashes and all.
  # An `api` block at the top level would apply to every seat that has none.
  - name: in-house
    model: our-team/tuned-8b
    api:
      base_url: https://llm.example.com/v1
      api_key_env: IN_HOUSE_API_KEY
    # Dollars per million tokens. Without a price, its cost shows as unknown.
    price: {input: 0.20, output: 0.60, cached: 0.05}

# Grades the replies that rules do not accept. Choose a lab that no contestant comes from.
judge:
  model: gemini/gemini-2.5-flash
  # Two calls, and a third only if they differ.
  votes: 3

# Models whose returned reasoning is complete, not a summary.
native_reasoning: [our-team/tuned-8b]
