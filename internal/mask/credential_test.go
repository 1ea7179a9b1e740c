package mask_test

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/mask"
)

const random = "q7Zt2LmX9vKb4RwP8nHc3JdF6sYg1TuE5aVo"

// jwt returns a JSON web token up to its signature.
func jwt(claims string) string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + encode([]byte(claims)) + "."
}

func TestRealCredentialsAreFound(t *testing.T) {
	for _, c := range []struct{ before, secret, after string }{
		{"token: ", "ghp_" + random, ""},
		{"", "AKIA" + strings.ToUpper(random[:16]), "\n"},
		{"use ", "sk-ant-api03-" + random, " here"},
		{"?key=", "AIza" + random[:35], "&x"},
		{"", "xoxb-" + "2048-4096-" + random[:24], ""},
		{"-----BEGIN PRIVATE KEY-----\n", random + random[:28], "\n-----END PRIVATE KEY-----"},
		{"postgres://app:", "hunter2", "@db.internal/app"},
		{"https://ci:", "k9!Zt2Lm", "@example.com"},
		{`password="example" api_key = "`, "9f86d081884c7d659a2feaa0c55ad015", `"`},
		{"aws_secret_access_key=", random[:20] + "/" + random[:19], ""},
		{"Authorization: Bearer ", random, ""},
		{"curl -u admin:", random[:20], " example.com"},
		{"mysql -p", random[:20], ""},
		{"export FAL_KEY=", random, ""},
		{"", "xai-" + random + random, ""},
		{"Bearer ", jwt(`{"sub":"ada"}`) + random, ""},
		{"CLIENT_SECRET: ", "3f2b8c1e-9d4a-4f6b-a7c2-5e8d1b0c9a47", ""},
	} {
		if text := c.before + c.secret + c.after; mask.IndexCredential(text) != len(c.before) {
			t.Errorf("%q: found at %d, want %d", text, mask.IndexCredential(text), len(c.before))
		}
	}
}

func TestPlaceholdersAndCodeAreNoCredentials(t *testing.T) {
	picture := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(picture)
	encoded := base64.StdEncoding.EncodeToString(picture)
	for _, text := range []string{
		`api_key=os.environ["API_KEY"]`, `password="example"`, `API_KEY=your_api_key_here`, `--password=secret123`, `token = oauth2AccessTokenValue`,
		`token: ghp_` + strings.Repeat("x", 36), `xoxb-your-bot-token-goes-right-here`, `Authorization: Bearer token123`, `api_key: "sk-1234567890abcdef"`,
		`postgres://user:password@localhost/db`, `mysql://root:mypassword123@db`, `https://me:${TOKEN}@example.com`, `secret=MY_OAUTH2_CLIENT_SECRET_V2`,
		"-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----", `sha256: 9f86d081884c7d659a2feaa0c55ad015`,
		"Authorization: Bearer " + jwt("")[:36] + "...", "token: " + jwt("")[:36], `"token": "` + jwt("")[:20] + `…"`,
		"Bearer " + jwt(`{"sub":"ada"}`) + "signature", jwt(`{"sub":"1234567890"}`) + random,
		"System.Web, Version=4.0.0.0, PublicKeyToken=b03f5f7f11d50a3a", `publicKeyToken="31bf3856ad364e35"`,
		"sk-" + strings.Repeat("x", 48), "sk-ant-api03-" + random[:24] + "...", "Bearer YOUR_TOKEN", "TOKEN=<your-token>",
		"AKIAIOSFODNN7" + "EXAMPLE", "aws_secret_access_key=wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY",
		"ghp_" + "1234567890abcdefghijklmnopqrstuvwxyz", "dop_v1_" + strings.Repeat("0", 64), "mysql -pMyPassword123",
		"API_KEY=a1b2c3d4e5f6g7h8", "curl -u admin:password example.com", `"nextPageToken": "` + random + `"`,
		"data:image/png;base64," + encoded + "AIza" + encoded[:60], string(picture),
	} {
		if at := mask.IndexCredential(text); at >= 0 {
			t.Errorf("%.60q is taken for a credential", text[at:])
		}
	}
}
