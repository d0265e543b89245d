package install

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"maps"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/github"
)

// GitHubSetup registers a GitHub App from app.yml.
type GitHubSetup struct {
	SiteURL       string
	Organization  string
	Name          string
	WebhookURL    string
	WebhookSecret string // when the service has one already
	Public        bool
	SecretNames   bool
	Port          int
	Output        string
}

//go:embed page.html
var pageText string

var pageTemplate = template.Must(template.New("").Parse(pageText))

type page struct {
	Manifest         github.Manifest
	FormURL, Encoded string
	Output           string
	InstallURL       string
	Problem          string
}

// registration is one run of the manifest flow.
type registration struct {
	page
	registrar github.Registrar
	settings  *settingsFile
	secret    string
	state     string
	once      sync.Once
	done      chan error
}

// Run serves a page on loopback until the person has confirmed the App on GitHub, and writes its settings.
func (s GitHubSetup) Run(ctx context.Context, out io.Writer) error {
	r, err := s.prepare()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(s.Port))
	if err != nil {
		return err
	}
	// The path keeps the page from the machine's other users.
	start := "/" + rand.Text()
	local := "http://" + listener.Addr().String()
	r.Manifest.RedirectURL = local + "/registered"
	encoded, err := json.Marshal(r.Manifest)
	if err != nil {
		return err
	}
	r.Encoded = string(encoded)
	form, mux := r.page, http.NewServeMux()
	mux.HandleFunc("GET "+start, func(w http.ResponseWriter, _ *http.Request) { show(w, form) })
	mux.HandleFunc("GET /registered", r.finish)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // it ends with Shutdown
	defer func() {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = server.Shutdown(last) // a browser may hold a spare connection
	}()

	fmt.Fprintf(out, "Open this page in a browser in which you are signed in to %s:\n\n  %s\n\n", r.registrar.SiteURL(), local+start)
	select {
	case err = <-r.done:
	case <-ctx.Done():
		err = fmt.Errorf("stopped before the App was registered: %w", ctx.Err())
	}
	if err == nil {
		fmt.Fprintf(out, "The App is registered. %s holds its key: keep it secret.\nChoose its repositories at %s\n%s", s.Output, r.InstallURL, nextSteps(s.Output))
	}
	return err
}

func nextSteps(settings string) string {
	if !strings.Contains(settings, "/") {
		settings = "./" + settings // a shell looks on PATH otherwise
	}
	return fmt.Sprintf("\nThen start the service, and check it from another shell with the same settings:\n\n  set -a; . %s; set +a\n  crosscheck serve\n  crosscheck doctor\n", settings)
}

func (s GitHubSetup) prepare() (r *registration, err error) {
	r = &registration{page: page{Manifest: github.DefaultManifest(), Output: s.Output}, state: rand.Text(), done: make(chan error, 1)}
	if s.Organization != "" && !forge.ValidName(s.Organization) {
		return nil, fmt.Errorf("%q is not the name of an organization", s.Organization)
	}
	if r.Manifest.Hook.URL, err = webhookURL(s.WebhookURL); err != nil {
		return nil, err
	}
	if r.registrar, err = github.NewRegistrar(s.SiteURL); err != nil {
		return nil, err
	}
	if r.settings, err = openSettings(s.Output); err != nil {
		return nil, err
	}
	if id := r.settings.get("CROSSCHECK_GITHUB_APP_ID"); id != "" {
		return nil, fmt.Errorf("%s holds the key of App %s already: name another file with --output", s.Output, id)
	}
	if r.secret, err = r.settings.secret(s.WebhookSecret); err != nil {
		return nil, err
	}
	// An App's name is unique on all of GitHub, and has at most 34 characters.
	name := strings.TrimSuffix(r.Manifest.Name+"-"+s.Organization, "-")
	r.Manifest.Name, r.Manifest.Public = cmp.Or(s.Name, name[:min(len(name), 34)]), s.Public
	r.Manifest.URL = r.registrar.SiteURL() + "/" + s.Organization
	if s.SecretNames {
		maps.Copy(r.Manifest.Permissions, github.SecretPermissions())
	}
	r.FormURL = r.registrar.FormURL(s.Organization, r.state)
	return r, nil
}

func (r *registration) finish(w http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	if query.Get("state") != r.state || query.Get("code") == "" {
		http.Error(w, "This is not the answer to the registration that crosscheck started.", http.StatusBadRequest)
		return
	}
	r.once.Do(func() {
		// The key must be saved even if the browser goes away.
		err := r.complete(context.WithoutCancel(request.Context()), query.Get("code"))
		if err != nil {
			r.Problem = err.Error()
		}
		r.done <- err
	})
	show(w, r.page)
}

func (r *registration) complete(ctx context.Context, code string) error {
	app, err := r.registrar.Complete(ctx, code)
	if err != nil {
		return fmt.Errorf("%w; if GitHub lists the App, delete it there and start again", err)
	}
	if site := r.registrar.SiteURL(); site != github.PublicURL {
		r.settings.set("CROSSCHECK_GITHUB_URL", site)
	}
	r.settings.set("CROSSCHECK_GITHUB_APP_ID", strconv.FormatInt(app.AppID, 10))
	r.settings.set("CROSSCHECK_GITHUB_PRIVATE_KEY", base64.StdEncoding.EncodeToString([]byte(app.PrivateKey)))
	secret := cmp.Or(r.secret, app.WebhookSecret, rand.Text())
	r.settings.set(webhookSecret, secret)
	if err := r.settings.save(); err != nil {
		return err
	}
	r.InstallURL = r.registrar.InstallURL(app.Slug)
	if secret == app.WebhookSecret {
		return nil
	}
	client, err := github.New(github.Options{URL: r.registrar.SiteURL(), AppID: app.AppID, PrivateKey: []byte(app.PrivateKey)})
	if err == nil {
		err = client.SetWebhookSecret(ctx, secret)
	}
	if err != nil {
		return fmt.Errorf("the App is registered and its settings are saved, but its webhook has another secret: set %s from %s on the App's page (%w)", webhookSecret, r.Output, err)
	}
	return nil
}

func show(w http.ResponseWriter, content page) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Referrer-Policy", "no-referrer")
	_ = pageTemplate.Execute(w, content) // fails only when the browser has gone
}
