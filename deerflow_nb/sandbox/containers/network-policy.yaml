# Nothing may connect to a sandbox. The notebook reaches it through the API server.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deerflow-nb-no-ingress
  namespace: "$namespace"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: deerflow-nb-sandbox
  policyTypes: [Ingress]
---
# Only the pods of a run with --network may connect out. To deny them too, use `podSelector: {}`.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deerflow-nb-no-egress
  namespace: "$namespace"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: deerflow-nb-sandbox
      deerflow-nb/network: closed
  policyTypes: [Egress]
