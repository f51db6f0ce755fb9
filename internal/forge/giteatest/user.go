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

// NewUser is SignUp for a test.
func (s *Server) NewUser(t testing.TB, name string) *User {
	t.Helper()
	u, err := s.SignUp(name)
	check(t, err)
	return u
}

// SignUp makes an ordinary user.
func (s *Server) SignUp(name string) (*User, error) {
	jar, _ := cookiejar.New(nil) // It never fails.
	u := &User{Name: name, server: s.URL, browser: &http.Client{Jar: jar}}
	if err := u.submit("/user/sign_up", url.Values{"user_name": {name}, "email": {name + "@example.com"}, "password": {password}, "retype": {password}}); err != nil {
		return nil, err
	}
	login, err := gitea.NewClient(s.URL, gitea.SetBasicAuth(name, password))
	if err != nil {
		return nil, err
	}
	token, _, err := login.CreateAccessToken(gitea.CreateAccessTokenOption{Name: "test", Scopes: []gitea.AccessTokenScope{gitea.AccessTokenScopeAll}})
	if err != nil {
		return nil, err
	}
	u.Token = token.Token
	u.API, err = gitea.NewClient(s.URL, gitea.SetToken(u.Token))
	return u, err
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
	check(t, u.submit("/"+path+"/issues/resolve_conversation", url.Values{"origin": {"timeline"}, "action": {"Resolve"}, "comment_id": {fmt.Sprint(comment)}}))
}

// submit posts one of the web pages' forms.
func (u *User) submit(path string, form url.Values) error {
	page, err := url.Parse(u.server + path)
	if err != nil {
		return err
	}
	for _, cookie := range u.browser.Jar.Cookies(page) {
		if cookie.Name == "_csrf" {
			form.Set("_csrf", cookie.Value)
		}
	}
	response, err := u.browser.PostForm(page.String(), form)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("POST %s: %s", path, response.Status)
	}
	return nil
}
