package podenv

import (
	"regexp"
	"slices"
	"strings"
)

// Runtimes, the C library and common SDKs read these by themselves.
var (
	ambientNames = strings.Fields(`
		HTTP_PROXY HTTPS_PROXY NO_PROXY ALL_PROXY FTP_PROXY
		HOME HOSTNAME PATH PWD USER SHELL TERM TMPDIR TZ LANG LANGUAGE NO_COLOR
		GOMEMLIMIT GOMAXPROCS GOGC GODEBUG GOTRACEBACK GOCOVERDIR GOFIPS GIN_MODE AUTOMEMLIMIT
		SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE KUBECONFIG KUBERNETES_MASTER
		NODE_ENV NODE_OPTIONS NODE_PATH NODE_DEBUG NODE_EXTRA_CA_CERTS NODE_TLS_REJECT_UNAUTHORIZED UV_THREADPOOL_SIZE
		JAVA_OPTS JAVA_HOME JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS CLASSPATH
		DJANGO_SETTINGS_MODULE WEB_CONCURRENCY FORWARDED_ALLOW_IPS PROMETHEUS_MULTIPROC_DIR VIRTUAL_ENV
		PGHOST PGPORT PGUSER PGPASSWORD PGDATABASE PGSSLMODE PGSSLROOTCERT PGPASSFILE PGAPPNAME PGOPTIONS MYSQL_PWD
		OMP_NUM_THREADS MKL_NUM_THREADS OPENBLAS_NUM_THREADS`)
	ambientPrefixes = strings.Fields(`
		OTEL_ AWS_ AZURE_ GOOGLE_ GCLOUD_ CLOUDSDK_ DD_ SENTRY_ NEW_RELIC_ ELASTIC_APM_ JAEGER_ GRPC_ KUBE_FEATURE_
		PYTHON PIP_ NPM_CONFIG_ GUNICORN_ UVICORN_ FLASK_ DOTNET_ ASPNETCORE_ RUST_ GOLANG_
		LC_ LD_ XDG_ MALLOC_ NVIDIA_ CUDA_ NCCL_`)
)

// Ambient reports whether the variable takes effect without a read in the program's own source.
func Ambient(name string) bool {
	name = strings.ToUpper(name)
	return ServiceLink(name) || slices.Contains(ambientNames, name) ||
		slices.ContainsFunc(ambientPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

var serviceLink = regexp.MustCompile(`^KUBERNETES_PORT|_SERVICE_(HOST|PORT(_\w+)?)$|_PORT_\d+_(TCP|UDP)`)

// ServiceLink reports whether the name has the form of those that the kubelet sets for each Service.
func ServiceLink(name string) bool { return serviceLink.MatchString(name) }

// Injected reports whether the kubelet, the container runtime or a cloud's identity webhook may set
// the variable although no manifest does.
func Injected(name string) bool {
	return ServiceLink(name) || slices.Contains(injectedNames, name)
}

var injectedNames = strings.Fields(`
	HOME HOSTNAME PATH PWD JOB_COMPLETION_INDEX
	AWS_ROLE_ARN AWS_WEB_IDENTITY_TOKEN_FILE AWS_REGION AWS_DEFAULT_REGION
	AZURE_CLIENT_ID AZURE_TENANT_ID AZURE_FEDERATED_TOKEN_FILE AZURE_AUTHORITY_HOST`)
