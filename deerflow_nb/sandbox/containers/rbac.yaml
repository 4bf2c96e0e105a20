apiVersion: v1
kind: Namespace
metadata:
  name: "$namespace"
  labels:
    # Whoever may create pods here can create only unprivileged ones.
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: deerflow-nb
  namespace: "$namespace"
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, delete]
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: deerflow-nb
  namespace: "$namespace"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: deerflow-nb
subjects:
  - kind: ServiceAccount
    name: "$account"
    namespace: "$account_namespace"
