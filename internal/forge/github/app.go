package github

import (
	"bytes"
	"context"
	"crypto/rsa"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/golang-jwt/jwt/v4"
	rest "github.com/google/go-github/v66/github"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// app holds the App's key, and the installations that it has met. An account has at most one.
type app struct {
	client *Client
	id     int64
	key    *rsa.PrivateKey

	mutex   sync.Mutex
	byOwner map[string]*installation
}

func newApp(client *Client, id int64, pem []byte) (*app, error) {
	if id <= 0 {
		return nil, errors.New("the GitHub App's id is missing: it is the number on the App's settings page")
	}
	// An environment file has one line for a value, so the key may come in base64, or with its line ends as \n.
	if decoded, err := base64.StdEncoding.DecodeString(string(bytes.TrimSpace(pem))); err == nil {
		pem = decoded
	}
	pem = bytes.ReplaceAll(bytes.TrimPrefix(pem, []byte("\ufeff")), []byte(`\n`), []byte("\n"))
	key, err := jwt.ParseRSAPrivateKeyFromPEM(bytes.TrimSpace(pem))
	if err != nil {
		return nil, errors.New("the GitHub App's private key is not an RSA key in PEM form: give the whole content of the .pem file")
	}
	return &app{client: client, id: id, key: key, byOwner: map[string]*installation{}}, nil
}

// signer is new for each use, because refreshing a token writes to it.
func (a *app) signer() *ghinstallation.AppsTransport {
	signer := ghinstallation.NewAppsTransportFromPrivateKey(a.client.transport, a.id, a.key)
	signer.BaseURL = a.client.apiURL.String()
	return signer
}

// api acts as the App itself.
func (a *app) api() *rest.Client { return a.client.through(a.signer()) }

// find gives the installation that covers a repository. For reading, any other will do where there is none,
// since every installation may read public repositories.
func (a *app) find(ctx context.Context, repo forge.Repo, reading bool) (*installation, error) {
	own, other := a.known(repo.Owner)
	if own != nil {
		return own, nil
	}
	found, err := wire.Fetch(a.api().Apps.FindRepositoryInstallation(ctx, repo.Owner, repo.Name))
	if failed, ok := errors.AsType[*forge.Error](err); ok && errors.Is(err, forge.ErrNotFound) {
		if reading && other != nil {
			return other, nil
		}
		failed.Message = "the App is not installed on " + repo.String() + ", or there is no such repository"
	}
	if err != nil {
		return nil, err
	}
	return a.remember(found), nil
}

func (a *app) known(owner string) (own, other *installation) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for _, other = range a.byOwner {
		break
	}
	return a.byOwner[strings.ToLower(owner)], other
}

func (a *app) remember(found *rest.Installation) *installation {
	owner := strings.ToLower(found.GetAccount().GetLogin())
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if known := a.byOwner[owner]; known == nil || known.tokens.InstallationID() != found.GetID() {
		tokens := ghinstallation.NewFromAppsTransport(a.signer(), found.GetID())
		tokens.InstallationTokenOptions = &rest.InstallationTokenOptions{} // or it sends "null"
		a.byOwner[owner] = &installation{app: a, owner: owner, tokens: tokens, met: time.Now()}
	}
	return a.byOwner[owner]
}

// installation sends requests with its token.
type installation struct {
	app    *app
	owner  string
	tokens *ghinstallation.Transport
	met    time.Time
}

func (i *installation) token(ctx context.Context) (string, error) {
	token, err := i.tokens.Token(ctx)
	if failed, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && failed.RootCause != nil {
		err = failed.RootCause
	}
	switch {
	case errors.Is(err, forge.ErrNotFound): // removed, and perhaps installed again under another id
		return "", i.startOver(err)
	case errors.Is(err, forge.ErrForbidden): // suspended, so no stand-in for others
		i.forget()
	}
	return token, wire.Cause(err)
}

func (i *installation) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := i.token(request.Context())
	if err != nil {
		return nil, err
	}
	response, err := i.app.client.send(request, i.tokens.InstallationID(), token)
	if errors.Is(err, forge.ErrUnauthorized) { // the token ended early
		return nil, i.startOver(err)
	}
	// A token keeps the permissions that it was made with, so let the next try get one with any new ones.
	if errors.Is(err, forge.ErrForbidden) && time.Since(i.met) > time.Minute {
		i.forget()
	}
	return response, err
}

// startOver makes a failure passing, since the next try looks the installation up again.
func (i *installation) startOver(err error) error {
	i.forget()
	if failed, ok := errors.AsType[*forge.Error](err); ok {
		failed.Class = forge.ErrPassing
	}
	return err
}

func (i *installation) forget() {
	i.app.mutex.Lock()
	defer i.app.mutex.Unlock()
	if i.app.byOwner[i.owner] == i {
		delete(i.app.byOwner, i.owner)
	}
}
