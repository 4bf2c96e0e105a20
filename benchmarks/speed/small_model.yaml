models:
  - name: small
    model: local:HuggingFaceTB/SmolLM2-1.7B-Instruct
    temperature: 0
    max_tokens: 350
    stream_chunk_timeout: 3000
limits: {turns: 5}
memory: {enabled: false}
