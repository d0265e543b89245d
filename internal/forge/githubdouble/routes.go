package githubdouble

import (
	"net/http"
	"strings"
)

func (s *Server) routes() []route {
	const (
		repo        = "/repos/{owner}/{repo}"
		environment = repo + "/environments/{environment_name}"
		pull        = repo + "/pulls/{pull_number}"
		team        = "/orgs/{org}/teams/{team_slug}"
		either      = "issues|pull_requests"
	)
	return []route{
		{"POST", "/app-manifests/{code}/conversions", asAnyone, s.convertManifest},
		{"GET", "/app", asApp, s.getApp},
		{"GET", "/app/hook/config", asApp, s.getHook},
		{"PATCH", "/app/hook/config", asApp, s.updateHook},
		{"GET", "/app/hook/deliveries", asApp, s.listDeliveries},
		{"GET", "/app/installations", asApp, s.listInstallations},
		{"POST", "/app/installations/{installation_id}/access_tokens", asApp, s.createToken},
		{"GET", repo + "/installation", asApp, s.getInstallation},
		{"GET", "/installation/repositories", "metadata=read", s.listInstalledRepos},
		{"GET", "/user", "metadata=read", s.getUser},
		{"GET", "/user/repos", "metadata=read", s.listUserRepos},
		{"GET", team, "members=read", s.getTeam},
		{"GET", team + "/memberships/{username}", "members=read", s.getMembership},

		{"GET", repo, "metadata=read", s.getRepo},
		{"GET", repo + "/collaborators/{username}/permission", "metadata=read", s.getPermission},
		{"GET", repo + "/branches/{branch}", "contents=read", s.getBranch},
		{"GET", repo + "/rules/branches/{branch}", "metadata=read", s.listRules},
		{"GET", repo + "/actions/secrets", "secrets=read", s.listNames},
		{"GET", repo + "/actions/organization-secrets", "secrets=read", s.listNames},
		{"GET", repo + "/actions/variables", "actions_variables=read", s.listNames},
		{"GET", repo + "/actions/organization-variables", "actions_variables=read", s.listNames},
		{"GET", repo + "/environments", "actions=read", s.listEnvironments},
		{"GET", environment + "/secrets", "environments=read", s.listNames},
		{"GET", environment + "/variables", "environments=read", s.listNames},

		{"GET", repo + "/pulls", "pull_requests=read", s.listPulls},
		{"GET", pull, "pull_requests=read", s.getPull},
		{"GET", pull + "/reviews", "pull_requests=read", s.listReviews},
		{"POST", pull + "/reviews", "pull_requests=write", s.createReview},
		{"PUT", pull + "/reviews/{review_id}/dismissals", "pull_requests=write", s.dismissReview},
		{"GET", pull + "/comments", "pull_requests=read", s.listInline},
		{"PATCH", repo + "/pulls/comments/{comment_id}", "pull_requests=write", s.editInline},

		{"GET", repo + "/issues", "issues=read", s.listIssues},
		{"POST", repo + "/issues", "issues=write", s.createIssue},
		{"GET", repo + "/issues/{issue_number}", either + "=read", s.getIssue},
		{"GET", repo + "/issues/{issue_number}/events", either + "=read", s.listIssueEvents},
		{"POST", repo + "/issues/{issue_number}/labels", either + "=write", s.addLabels},
		{"DELETE", repo + "/issues/{issue_number}/labels/{name}", either + "=write", s.removeLabel},
		{"GET", repo + "/issues/{issue_number}/comments", either + "=read", s.listComments},
		{"POST", repo + "/issues/{issue_number}/comments", either + "=write", s.createComment},
		{"PATCH", repo + "/issues/comments/{comment_id}", either + "=write", s.updateComment},
		{"DELETE", repo + "/issues/comments/{comment_id}", either + "=write", s.removeComment},
		{"GET", repo + "/issues/comments/{comment_id}/reactions", either + "=read", s.listReactions},
		{"POST", repo + "/issues/comments/{comment_id}/reactions", either + "=write", s.createReaction},

		{"GET", repo + "/commits/{ref}/check-runs", "checks=read", s.listCheckRuns},
		{"POST", repo + "/check-runs", "checks=write", s.createCheckRun},
		{"PATCH", repo + "/check-runs/{check_run_id}", "checks=write", s.updateCheckRun},
		{"GET", repo + "/commits/{ref}/statuses", "statuses=read", s.listStatuses},
		{"POST", repo + "/statuses/{sha}", "statuses=write", s.createStatus},
	}
}

// serveOther serves what lies outside the API.
func (s *Server) serveOther(w http.ResponseWriter, r *http.Request) {
	switch path := r.URL.Path; {
	case strings.HasPrefix(path, "/api/"):
		s.tb.Errorf("GitHub double: no route for %s %s", r.Method, path)
		http.NotFound(w, r)
	case r.Method == http.MethodPost && strings.HasSuffix(path, "/settings/apps/new"):
		s.registerApp(w, r)
	default:
		s.serveGit(w, r)
	}
}
