package golang

import (
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
)

// libraryNeed is one row of the table of libraries that make requests of their own.
type libraryNeed struct {
	// pkg is a part of the import path, and functions is a list of names with spaces between them.
	pkg, functions  string
	group, resource string
	verbs           string
	via, when       string
	ceiling         finding.Severity
	// ownNamespace is true when the request is in the pod's namespace.
	ownNamespace bool
}

const (
	drainPackage = "k8s.io/kubectl/pkg/drain"
	provisioner  = "sig-storage-lib-external-provisioner"
	viaDrain     = "kubectl's drain helper"
	viaProvision = "the provisioner library"
	viaMetrics   = "the authentication of metrics requests"
	viaRotator   = "the certificate rotator"
	viaLifeLock  = "leader-for-life election"
)

// libraryNeeds was checked against kubectl 0.37, controller-runtime 0.25, the provisioner library
// 11, and the main branches of operator-lib and cert-controller.
var libraryNeeds = []libraryNeed{
	{pkg: drainPackage, functions: "RunNodeDrain GetPodsForDeletion", resource: "pods", verbs: "list", via: viaDrain},
	{pkg: drainPackage, functions: "RunNodeDrain GetPodsForDeletion", group: "apps", resource: "daemonsets", verbs: "get", via: viaDrain, when: "when a DaemonSet has a pod on the node"},
	{pkg: drainPackage, functions: "RunNodeDrain DeleteOrEvictPods", resource: "pods", verbs: "get", via: viaDrain, when: "while it waits for each pod to go"},
	{pkg: drainPackage, functions: "RunNodeDrain DeleteOrEvictPods EvictPod", resource: "pods/eviction", verbs: "create", via: viaDrain, ceiling: finding.Warning},
	{pkg: drainPackage, functions: "DeletePod", resource: "pods", verbs: "delete", via: viaDrain},
	{pkg: drainPackage, functions: "RunCordonOrUncordon PatchOrReplace PatchOrReplaceWithContext", resource: "nodes", verbs: "patch", via: viaDrain},

	{pkg: provisioner, functions: "NewProvisionController", resource: "persistentvolumeclaims", verbs: "list watch", via: viaProvision},
	{pkg: provisioner, functions: "NewProvisionController", resource: "persistentvolumeclaims", verbs: "update", via: viaProvision, when: "when a claim has to be scheduled again", ceiling: finding.Warning},
	{pkg: provisioner, functions: "NewProvisionController", resource: "persistentvolumes", verbs: "list watch create delete", via: viaProvision},
	{pkg: provisioner, functions: "NewProvisionController", group: "storage.k8s.io", resource: "storageclasses", verbs: "list watch", via: viaProvision},
	{pkg: provisioner, functions: "NewProvisionController", resource: "events", verbs: "create patch", via: viaProvision, ceiling: finding.Notice},

	{pkg: "controller-runtime/pkg/metrics/filters", functions: "WithAuthenticationAndAuthorization", group: "authentication.k8s.io", resource: "tokenreviews", verbs: "create", via: viaMetrics, ceiling: finding.Warning},
	{pkg: "controller-runtime/pkg/metrics/filters", functions: "WithAuthenticationAndAuthorization", group: "authorization.k8s.io", resource: "subjectaccessreviews", verbs: "create", via: viaMetrics, ceiling: finding.Warning},

	{pkg: "operator-lib/leader", functions: "Become", resource: "configmaps", verbs: "get create", via: viaLifeLock, ownNamespace: true},
	{pkg: "operator-lib/leader", functions: "Become", resource: "pods", verbs: "get", via: viaLifeLock, ownNamespace: true},

	{pkg: "cert-controller/pkg/rotator", functions: "AddRotator", resource: "secrets", verbs: "list watch update", via: viaRotator},
}

func (m *machine) tableCall(f *symbol, s site) (results tuple, handled bool) {
	if !strings.Contains(f.pkg, ".") {
		return nil, false
	}
	for _, row := range libraryNeeds {
		if !strings.Contains(f.pkg, row.pkg) || !strings.Contains(" "+row.functions+" ", " "+s.name+" ") {
			continue
		}
		call := source.Call{Via: row.via, When: row.when, Confidence: row.ceiling}
		if row.ownNamespace {
			call.Namespace = m.ownNamespace().public()
		}
		m.requestAll(s.pos, someCluster, target{group: row.group, resource: row.resource}, call, strings.Fields(row.verbs)...)
	}
	switch {
	case strings.Contains(f.pkg, "rancher/wrangler") && strings.HasSuffix(f.pkg, "/leader") && s.name == "RunOrDie":
		m.elect(s, election{cluster: m.clusterOf(s.arg(3)), lock: unknown, namespace: s.arg(1), name: s.arg(2)})
	case strings.HasSuffix(f.pkg, "cert-controller/pkg/rotator") && s.name == "AddRotator":
		m.rotateWebhooks(s)
	case isPatchHelper(f.pkg) && (s.name == "NewHelper" || s.name == "NewSerialPatcher"):
		return tuple{exactly(&patchHelper{s.arg(1)}), unknown}, true
	}
	return nil, false
}

// rotatedKinds maps the rotator's types of webhook to where it puts the certificate.
var rotatedKinds = map[string]target{
	"Validating":    {group: "admissionregistration.k8s.io", resource: "validatingwebhookconfigurations"},
	"Mutating":      {group: "admissionregistration.k8s.io", resource: "mutatingwebhookconfigurations"},
	"CRDConversion": {group: "apiextensions.k8s.io", resource: "customresourcedefinitions"},
	"APIService":    {group: "apiregistration.k8s.io", resource: "apiservices"},
}

func (m *machine) rotateWebhooks(s site) {
	for _, it := range m.items(m.option(s.arg(1), "Webhooks", exactly(null{}))) {
		for _, kind := range each[*symbol](m.option(it.value, "Type", unknown)) {
			if t, known := rotatedKinds[kind.name]; known {
				t.guessed = it.maybe
				m.inform(s.pos, m.clusterOf(s.arg(0)), t, source.Call{Via: viaRotator})
				m.request(s.pos, m.clusterOf(s.arg(0)), t, source.Call{Verb: "update", Name: m.option(it.value, "Name", unknown).public(), Via: viaRotator})
			}
		}
	}
}

// patchHelper is Flux's, or Cluster API's from which it came. It patches whichever of an object
// and its status has changed.
type patchHelper struct{ client value }

func isPatchHelper(importPath string) bool {
	return importPath == "github.com/fluxcd/pkg/runtime/patch" || strings.HasPrefix(importPath, "sigs.k8s.io/cluster-api/util") && strings.HasSuffix(importPath, "/patch")
}

func (*patchHelper) has(method string) bool { return method == "Patch" }

func (h *patchHelper) call(m *machine, s site) tuple {
	if s.name != "Patch" {
		return nil
	}
	patch := s.calling("Patch", s.arg(0), s.arg(1), unknown)
	m.onBehalf("a patch helper", "when the object has changed", finding.Warning, func() { m.invoke(h.client, patch) })
	for _, o := range each[*object](s.arg(1)) {
		if m.member(o.typ, nil, "Status").typ != nil {
			patch.args = []value{s.arg(0), exactly(o), unknown}
			m.onBehalf("a patch helper", "when its status has changed", finding.Warning, func() {
				m.invoke(m.invoke(h.client, s.calling("Status")).first(), patch)
			})
		}
	}
	return tuple{unknown}
}
