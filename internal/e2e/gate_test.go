package e2e

import (
	"strings"
	"testing"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
	"crosscheck/internal/server/servertest"
)

// rotator is a program that reads a Secret, and with patches writes it too.
func rotator(patches bool) files {
	code := "from kubernetes import client, config\n\nconfig.load_incluster_config()\ncore = client.CoreV1Api()\n" +
		"core.read_namespaced_secret(\"token\", \"shop\")\n"
	if patches {
		code += "core.patch_namespaced_secret(\"token\", \"shop\", {\"stringData\": {\"value\": \"new\"}})\n"
	}
	return files{
		"rotator/Dockerfile": "FROM python:3.13-slim\nWORKDIR /app\nCOPY . .\nCMD [\"python\", \"main.py\"]\n",
		"rotator/main.py":    code,
	}
}

// chart runs the rotator with some verbs on Secrets.
func chart(verbs string) files {
	return files{
		"chart/Chart.yaml":  "apiVersion: v2\nname: shop\nversion: 1.4.0\n",
		"chart/values.yaml": "image: example.com/shop/rotator:1\n",
		"chart/templates/rotator.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: {name: rotator, namespace: shop}
spec:
  selector:
    matchLabels: {app: rotator}
  template:
    metadata:
      labels: {app: rotator}
    spec:
      serviceAccountName: rotator
      containers:
        - name: rotator
          image: {{ .Values.image }}
`,
		"chart/templates/rbac.yaml": `apiVersion: v1
kind: ServiceAccount
metadata: {name: rotator, namespace: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: rotator, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rotator}
subjects:
  - {kind: ServiceAccount, name: rotator, namespace: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: rotator, namespace: shop}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [` + verbs + "]\n",
	}
}

// inlineFor is the bot's one inline comment for a rule.
func inlineFor(t *testing.T, pull *forgetest.Pull, rule string) forge.InlineComment {
	t.Helper()
	var found []forge.InlineComment
	for _, comment := range pull.InlineComments() {
		if strings.Contains(comment.Body, " "+rule+" ") {
			found = append(found, comment)
		}
	}
	if len(found) != 1 {
		t.Fatalf("%d inline comments for %s, want one: %+v", len(found), rule, pull.InlineComments())
	}
	return found[0]
}

func TestUngrantedPatchIsBlockedUntilGranted(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		repo := h.NewRepo("shop", merged(rotator(false), chart("get")))
		repo.Protect(forgetest.Main)
		servertest.Start(t, h)

		pull := repo.Open(forgetest.Proposal{Title: "Rotate the token", Files: rotator(true)})
		pull.AwaitGate(forge.GateFailed)
		inline := inlineFor(t, pull, "rbac-verb-gap")
		if inline.Path != "rotator/main.py" || inline.Line != 6 {
			t.Errorf("the comment is on %s:%d, want the call", inline.Path, inline.Line)
		}
		wantText(t, inline.Body, "`patch`", "chart/templates/rbac.yaml")
		first := summaryOf(t, pull)
		if pull.TryMerge() == nil {
			t.Fatal("the forge merged a pull request whose check has failed")
		}

		pull.Push("Grant patch", chart("get, patch"))
		pull.AwaitGate(forge.GatePassed)
		if summaryOf(t, pull).ID != first.ID {
			t.Error("the summary was not edited in place")
		}
		wantText(t, inlineFor(t, pull, "rbac-verb-gap").Body, "**Fixed**")
		pull.Merge()
	})
}

func TestFindingOutsideTheDiffAnchorsOnItsOtherHalf(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		repo := h.NewRepo("shop", merged(rotator(true), chart("get, patch")))
		servertest.Start(t, h)
		pull := repo.Open(forgetest.Proposal{Files: chart("get")})
		pull.AwaitGate(forge.GateFailed)
		inline := inlineFor(t, pull, "rbac-verb-gap")
		if inline.Path != "chart/templates/rbac.yaml" {
			t.Errorf("the comment is on %s:%d, want the Role", inline.Path, inline.Line)
		}
		if suggests := strings.Contains(inline.Body, "```suggestion"); suggests != h.Site().Suggestions {
			t.Errorf("suggestion: %v, on a forge that can apply one: %v\n%s", suggests, h.Site().Suggestions, inline.Body)
		}
	})
}
