package golang

import (
	"strings"

	"golang.org/x/mod/semver"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
)

const (
	clientGoModule = "k8s.io/client-go"
	recordPackage  = clientGoModule + "/tools/record"
	eventsPackage  = clientGoModule + "/tools/events"
	viaElection    = "leader election"
)

// defaultLocks is the lock that controller-runtime's manager takes unless told otherwise, newest first.
var defaultLocks = []struct{ since, lock string }{
	{"v0.12.0", "leases"},
	{"v0.7.0", "configmapsleases"},
	{"v0.0.0-0", "configmaps"},
}

// lockResources lists what each kind of lock gets, creates and updates.
var lockResources = map[string][]target{
	"leases":           {leases},
	"configmaps":       {{resource: "configmaps"}},
	"endpoints":        {{resource: "endpoints"}},
	"configmapsleases": {{resource: "configmaps"}, leases},
	"endpointsleases":  {{resource: "endpoints"}, leases},
}

var leases = target{group: "coordination.k8s.io", resource: "leases"}

// isOlder reports whether the program requires a module at a version before the given one.
func (m *machine) isOlder(module, version string) bool {
	required := m.code.Version(module)
	return semver.IsValid(required) && semver.Compare(required, version) < 0
}

// election is one use of a lock.
type election struct {
	cluster               cluster
	lock, name, namespace value
	records               bool
}

func (m *machine) elect(s site, e election) {
	lock, known := e.lock.text()
	if !known {
		lock = "leases"
	}
	call := source.Call{Name: e.name.public(), Namespace: e.namespace.public(), Via: viaElection}
	for _, t := range lockResources[lock] {
		t.guessed = !known
		m.requestAll(s.pos, e.cluster, t, call, "get", "update", "create")
	}
	if e.records {
		m.request(s.pos, e.cluster, target{resource: "events"}, source.Call{
			Verb: "create", Namespace: call.Namespace, Via: viaElection, Confidence: finding.Notice,
		})
	}
}

func (m *machine) managerElection(s site, where cluster, options value) {
	enabled := m.option(options, "LeaderElection", no)
	if enabled.is(false) {
		return
	}
	if custom := m.option(options, "LeaderElectionResourceLockInterface", exactly(null{})); !custom.is(null{}) && len(custom.atoms) > 0 {
		m.electWith(s, custom)
		return
	}
	e := election{
		cluster: where, records: true,
		lock:      m.option(options, "LeaderElectionResourceLock", exactly("")),
		name:      m.option(options, "LeaderElectionID", unknown),
		namespace: m.option(options, "LeaderElectionNamespace", exactly("")),
	}
	for _, row := range defaultLocks {
		if e.lock.is("") && !m.isOlder(controllerRuntimeModule, row.since) {
			e.lock = exactly(row.lock)
		}
	}
	if e.namespace.is("") {
		e.namespace = m.ownNamespace()
	}
	m.doubting(!enabled.is(true), func() { m.elect(s, e) })
}

// electWith records an election on a lock that the program has made.
func (m *machine) electWith(s site, lock value) {
	hasRecorder := func(config value) bool { return len(each[recorder](m.option(config, "EventRecorder", unknown))) > 0 }
	for _, made := range each[*symbol](lock) {
		e := election{lock: made.arg(0), namespace: made.arg(1), name: made.arg(2), cluster: made.made}
		switch {
		case isControllerRuntime(made.pkg) && made.name == "NewResourceLock":
			m.managerElection(s, made.made, made.arg(2))
		case strings.HasSuffix(made.pkg, "/resourcelock"):
			e.records = hasRecorder(made.arg(3)) || hasRecorder(made.arg(5))
			m.elect(s, e)
		}
	}
	for _, o := range each[*object](lock) {
		_, typeName := libraryName(o.typ)
		kind, v := strings.TrimSuffix(typeName, "Lock"), exactly(o)
		meta := m.option(v, kind+"Meta", unknown)
		m.elect(s, election{
			cluster: m.clusterOf(m.option(v, "Client", unknown)), lock: exactly(strings.TrimSuffix(strings.ToLower(kind), "s") + "s"),
			name: m.option(meta, "Name", unknown), namespace: m.option(meta, "Namespace", unknown),
			records: hasRecorder(m.option(v, "LockConfig", unknown)),
		})
	}
}

// electionCall evaluates client-go's leader election and event broadcasters.
func (m *machine) electionCall(f *symbol, s site) (results tuple, handled bool) {
	switch {
	case f.parent != nil:
	case f.pkg == clientGoModule+"/tools/leaderelection" && (s.name == "RunOrDie" || s.name == "NewLeaderElector"):
		m.electWith(s, m.option(s.last(), "Lock", unknown))
		m.escape(m.option(s.last(), "Callbacks", unknown), s)
		return tuple{unknown, unknown}, true
	case strings.HasSuffix(f.pkg, "/resourcelock"):
		made := &symbol{pkg: f.pkg, name: f.name, args: s.args, called: true, made: m.clusterOf(s.arg(4))}
		return tuple{made.value(), unknown}, true
	case f.pkg == recordPackage && strings.HasPrefix(s.name, "NewBroadcaster"):
		return tuple{exactly(&broadcaster{})}, true
	case f.pkg == eventsPackage && (s.name == "NewBroadcaster" || strings.HasPrefix(s.name, "NewEventBroadcasterAdapter")):
		return tuple{exactly(&broadcaster{group: "events.k8s.io"})}, true
	}
	return nil, false
}

// broadcaster sends the events of its recorders, once it has a sink.
type broadcaster struct {
	group string
	sends bool
}

type recorder struct {
	link
	group string
	// from is nil for a manager's recorder.
	from *broadcaster
}

func (*broadcaster) has(method string) bool { return method == "NewRecorder" }

func (b *broadcaster) call(m *machine, s site) tuple {
	switch {
	case strings.HasPrefix(s.name, "StartRecordingToSink"):
		b.sends = b.sends || m.clusterOf(m.option(s.arg(0), "Interface", unknown)) != otherCluster
	case s.name == "NewRecorder":
		return tuple{exactly(recorder{link{thisCluster}, b.group, b})}
	case s.name == "DeprecatedNewLegacyRecorder":
		return tuple{exactly(recorder{link{thisCluster}, "", b})}
	}
	return tuple{unknown}
}

func (recorder) has(method string) bool { return strings.Contains(method, "Event") }

func (r recorder) call(m *machine, s site) tuple {
	if !r.has(s.name) {
		return tuple{exactly(r)}
	}
	r.send(m, s, finding.Warning)
	return tuple{unknown}
}

// send records an event. A refused one is only logged, so it is never an error.
func (r recorder) send(m *machine, s site, ceiling finding.Severity) {
	events, call := target{group: r.group, resource: "events"}, source.Call{Via: "an event recorder", Confidence: ceiling}
	call.Verb = "create"
	m.request(s.pos, r.cluster, events, call).needs = r.from
	call.Verb, call.When = "patch", "when the same event repeats"
	m.request(s.pos, r.cluster, events, call).needs = r.from
}
