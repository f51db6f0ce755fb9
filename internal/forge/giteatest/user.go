package giteatest

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"code.gitea.io/sdk/gitea"
)

const password = "a-password-for-tests"

// User is an account on the server.
type User struct {
	Name, Token string
	API         *gitea.Client // acts as this user

	server  string
	browser *http.Client // signed in, for what the API cannot do
}

// NewUser signs an ordinary user up.
func (s *Server) NewUser(t testing.TB, name string) *User {
	t.Helper()
	jar, err := cookiejar.New(nil)
	check(t, err)
	u := &User{Name: name, server: s.URL, browser: &http.Client{Jar: jar}}
	u.submit(t, "/user/sign_up", url.Values{"user_name": {name}, "email": {name + "@example.com"}, "password": {password}, "retype": {password}})
	login, err := gitea.NewClient(s.URL, gitea.SetBasicAuth(name, password))
	check(t, err)
	token, _, err := login.CreateAccessToken(gitea.CreateAccessTokenOption{Name: "test", Scopes: []gitea.AccessTokenScope{gitea.AccessTokenScopeAll}})
	check(t, err)
	u.Token = token.Token
	u.API, err = gitea.NewClient(s.URL, gitea.SetToken(u.Token))
	check(t, err)
	return u
}

// Env is what belay needs in its environment to act as the user.
func (u *User) Env() []string { return []string{"GITEA_HOST=" + u.server, "GITEA_TOKEN=" + u.Token} }

// CloneURL is the URL of the repository owner/name, with the user's login in it.
func (u *User) CloneURL(path string) string {
	return strings.Replace(u.server, "://", "://"+u.Name+":"+u.Token+"@", 1) + "/" + path + ".git"
}

// NewRepo makes a public repository with one commit on main, and gives its owner/name.
func (u *User) NewRepo(t testing.TB, name string, writers ...*User) string {
	t.Helper()
	repo, _, err := u.API.CreateRepo(gitea.CreateRepoOption{Name: name, AutoInit: true, Readme: "Default", DefaultBranch: "main"})
	check(t, err)
	for _, writer := range writers {
		_, err := u.API.AddCollaborator(u.Name, name, writer.Name, gitea.AddCollaboratorOption{Permission: new(gitea.AccessModeWrite)})
		check(t, err)
	}
	return repo.FullName
}

// Resolve resolves the thread that starts with an inline comment in the repository owner/name.
func (u *User) Resolve(t testing.TB, path string, comment int64) {
	t.Helper()
	u.submit(t, "/"+path+"/issues/resolve_conversation", url.Values{"origin": {"timeline"}, "action": {"Resolve"}, "comment_id": {fmt.Sprint(comment)}})
}

// submit posts one of the web pages' forms.
func (u *User) submit(t testing.TB, path string, form url.Values) {
	t.Helper()
	page, err := url.Parse(u.server + path)
	check(t, err)
	for _, cookie := range u.browser.Jar.Cookies(page) {
		if cookie.Name == "_csrf" {
			form.Set("_csrf", cookie.Value)
		}
	}
	response, err := u.browser.PostForm(page.String(), form)
	check(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatalf("POST %s: %s", path, response.Status)
	}
}
