package mask

import (
	"strings"
	"sync"
)

// user is the value of an option, up to the password in user:password.
const user = `[ =]?[^\s:]*:`

// tools says where programs take a secret that no name gives away. To "docker run", -p is a port.
//
//nolint:misspell // Mosquitto is a program
var tools = []struct {
	programs string
	// before is a regular expression for the arguments up to the secret. Each argument has one space before it.
	before string
}{
	// HTTP
	{"curl", ` (?:-[fsSLkvi]*[uUE]|--user|--proxy-user|--cert)` + user},
	{"http https xh", ` (?:-a|--auth)` + user},
	{"ab", ` -[AP]` + user},
	{"lftp", ` -u ?[^\s,]*,`},

	// Databases and queues
	{"mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlsh mysqlbinlog mariadb mariadb-dump", ` -p`},
	{"mysqladmin mariadb-admin", ` -p| password `},
	{"mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat mongotop", ` -p ?`},
	{"cqlsh cypher-shell mydumper myloader rabbitmqadmin", ` -p `},
	{"redis-cli valkey-cli redis-benchmark", ` -a |^(?: -[hpn] \S+)* (?i:auth) (?:\S+ )?`},
	{"sqlcmd bcp osql tsql mosquitto_pub mosquitto_sub", ` -P ?`},
	{"sqlplus expdp impdp", `^(?: -\S+)* \w+/`},
	{"etcdctl", ` --user` + user},
	{"influx doctl", ` -t `},
	{"rabbitmqctl", ` (?:add_user|change_password|authenticate_user) \S+ `},

	// Signing in
	{"docker podman buildah skopeo nerdctl helm oras crane", `^(?: registry| auth)? login\b.* -p[ =]?`},
	{"oc az cf ibmcloud", `^(?: acr)? login\b.* -p[ =]?`},
	{"vault cargo", `^ login(?: --registry \S+| -\S+=\S+)* `},
	{"ngrok", ` (?:add-)?authtoken `},
	{"twine xfreerdp rdesktop", ` -p | /p:`},
	{"uv poetry glab", `^ (?:publish|auth login)\b.* -[pt] `},
	{"dotnet", `^ nuget .* -k `},
	{"mc", `^ alias set \S+ \S+ \S+ `},
	{"sshpass", `^(?: -v)? -p ?`},
	{"plink pscp psftp putty", ` -pw `},
	{"smbclient rpcclient smbget", ` (?:-U|--user)[ =]?[^\s%]*%`},
	{"ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd", ` -w ?`},
	{"snmpwalk snmpget snmpset", ` -[cAX] `},
	{"nmcli", ` (?:password|wifi-sec\.psk) `},
	{"wpa_passphrase", `^ \S+ `},

	// Setting a password or storing a secret
	{"htpasswd mosquitto_passwd", ` -\w*b\w* .* `},
	{"useradd usermod", ` -p `},
	{"net", `^ user \S+ `},
	{"gh", `^ secret set .*(?:-b|--body)[ =]`},
	{"az", ` secret set .*--value[ =]`},
	{"aws", ` --secret-string[ =]| put-parameter .*--value[ =]`},
	{"security", `^ add-\w+-password .*-w |^ (?:create|unlock)-keychain -p |^ import .* -P `},
	{"convertto-securestring", `^(?: -\S+)* `},

	// Archives and keys
	{"zip unzip ipmitool", ` -P `},
	{"7z 7za 7zr 7zz rar unrar", ` -h?p`},
	{"ssh-keygen", ` -[NP] `},
	{"openssl", ` -(?:k|hmac) | pass:|^ passwd(?: -salt \S+| -[156]| -apr1)* `},
}

// readsSecret is a command that reads a secret from its input.
var readsSecret = lazy(`^(sudo )?(\S+ (\S+ )?login .*--(password-stdin|with-token|with-api-key)|` +
	`(gh|docker|wrangler|gcloud) secrets? (set|put|create) |passwd --stdin|chpasswd)|^sudo -S `)

var toolsByProgram = sync.OnceValue(func() map[string][]pattern {
	index := map[string][]pattern{}
	for _, tool := range tools {
		before := lazy(tool.before)
		for program := range strings.FieldsSeq(tool.programs) {
			index[program] = append(index[program], before)
		}
	}
	return index
})

// maxPlaces bounds the tools that are looked for in one command, and the secrets for each.
const maxPlaces = 8

// curlSwitches are common options that take no value.
var curlSwitches = lazy(`^(-[fsSLkvi]+|--(fail|silent|location|insecure|verbose))$`)

// argumentsEnd is a redirection or a comment.
var argumentsEnd = lazy(` ([\d&]?>|< |#).*`)

// addToolPlaces adds what the tools in a command are given where they take a secret.
func (s *script) addToolPlaces(c command, words []word) {
	seen := 0
	for i := c.program; i < len(words) && seen < maxPlaces; i++ {
		known := toolsByProgram()[baseName(c.words[i])]
		if known == nil {
			continue
		}
		seen++
		// After any other program, a tool's name may be in a sentence, or be a mere operand.
		need := opaqueOnly
		if i < c.verb && (i == c.program || isRunner(c.name) || isRunner(c.words[0])) {
			need = anyPhrase
		}
		var joined strings.Builder
		for _, word := range c.words[i+1:] {
			joined.WriteString(" " + strings.ReplaceAll(word, " ", "_"))
		}
		line := argumentsEnd().ReplaceAllString(joined.String(), "")
		for _, before := range known {
			for _, match := range before().FindAllStringIndex(line, maxPlaces) {
				head := line[:match[1]]
				offset := len(head) - 1 - strings.LastIndexByte(head, ' ')
				value := words[i+strings.Count(head, " ")]
				s.addPlace("", value, offset, need)
				// In "curl -o -u a:b@host", -u is a file's name and an address follows it.
				earlier := c.word(i + strings.Count(line[:match[0]], " "))
				if strings.HasSuffix(head, ":") && (!isOption(earlier) || curlSwitches.matches(earlier)) {
					s.endPassword(value)
				}
			}
		}
	}
}
