package githubdouble

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"crosscheck/internal/forge/github"
)

// SetInstalled removes the App from the organization, or installs it under a new id.
func (s *Server) SetInstalled(installed bool) {
	defer s.lock()()
	s.expireTokens()
	s.installationID = 0
	if installed {
		s.installationID = s.nextID()
		s.emit("installation", "created", nil, s.owner, object{"installation": object{"id": s.installationID}})
	}
}

// registerApp is the page on which a person confirms a manifest. It takes the place of the App that was there.
func (s *Server) registerApp(w http.ResponseWriter, r *http.Request) {
	var manifest github.Manifest
	err := json.Unmarshal([]byte(r.PostFormValue("manifest")), &manifest)
	if err != nil || manifest.URL == "" || manifest.Hook.URL == "" || manifest.RedirectURL == "" {
		http.Error(w, "Invalid GitHub App configuration", http.StatusUnprocessableEntity)
		return
	}
	if r.URL.Path != "/settings/apps/new" && r.URL.Path != "/organizations/"+s.organization+"/settings/apps/new" {
		http.NotFound(w, r)
		return
	}
	defer s.lock()()
	s.manifest, s.manifestCode, s.hookSecret = manifest, rand.Text(), rand.Text()
	query := url.Values{"code": {s.manifestCode}, "state": {r.URL.Query().Get("state")}}
	http.Redirect(w, r, manifest.RedirectURL+"?"+query.Encode(), http.StatusFound)
}

func (s *Server) convertManifest(c *call) (any, error) {
	if c.PathValue("code") != s.manifestCode {
		return nil, errNotFound
	}
	s.manifestCode = ""
	app := s.app()
	app["pem"], app["webhook_secret"] = string(PrivateKey()), s.hookSecret
	return c.created(app)
}

func (s *Server) app() object {
	return object{
		"id": AppID, "slug": AppSlug, "name": s.manifest.Name, "owner": account(s.organization),
		"permissions": s.manifest.Permissions, "events": s.manifest.Events,
	}
}

func (s *Server) getApp(*call) (any, error) { return s.app(), nil }

func (s *Server) installation(id int64) object {
	described := maps.Clone(s.manifest.Permissions)
	delete(described, "actions_variables") // GitHub has it, and its description does not
	owner := account(s.organization)
	owner["name"] = s.organization
	return object{"id": id, "app_id": AppID, "account": owner, "permissions": described, "events": s.manifest.Events}
}

func (s *Server) listInstallations(c *call) (any, error) {
	return page(c, filter([]int64{s.installationID}, func(id int64) bool { return id != 0 }), s.installation), nil
}

func (s *Server) getInstallation(c *call) (any, error) {
	if c.repo == nil || c.repo.Owner != s.organization || s.installationID == 0 {
		return nil, errNotFound
	}
	return s.installation(s.installationID), nil
}

func (s *Server) createToken(c *call) (any, error) {
	if c.number("installation_id") != s.installationID {
		return nil, errNotFound
	}
	credential := &credential{login: AppSlug + "[bot]", permissions: s.manifest.Permissions}
	token := s.issueToken("ghs_", credential)
	return c.created(object{"token": token, "expires_at": credential.expires})
}

func account(login string) object {
	kind := "User"
	if strings.HasSuffix(login, "[bot]") || strings.HasSuffix(login, "-bot") {
		kind = "Bot"
	}
	return object{"login": login, "type": kind}
}

func (s *Server) getUser(c *call) (any, error) {
	if c.credential.isApp() {
		return nil, errNotAccessible
	}
	return account(c.credential.login), nil
}
