package mask

import "strings"

// evidence is how much a value must look like a secret, given its name and place. Each asks more than the last.
type evidence byte

const (
	anyPhrase  evidence = iota // a password stands here: mysql -pX, password="X Y"
	anyWord                    // the name is enough: token=X
	withDigit                  // it may be code or prose: token: X, Bearer X
	opaqueOnly                 // it may be run, or be a file's name
	randomOnly                 // the name is as often that of something public: --secret X, FAL_KEY=X
	mixedOnly                  // it may be what a command acts on, so a hash or a UUID is shown too
	never
)

// nameEndings say what a name makes of its value. The first that fits counts. They are compared with the name
// in small letters and without separators; one that starts with "_" must be the name's whole last word.
var nameEndings = []struct {
	need    evidence
	endings []string
}{
	// These say what is meant, and open nothing.
	{never, strings.Fields(`publickey pubkey publishablekey sortkey partitionkey primarykey foreignkey hashkey
		rangekey rowkey cachekey idempotencykey objectkey s3key kmskey gpgkey pgpkey hostkey sshkey projectkey issuekey
		dedupkey lockkey publickeytoken pagetoken nexttoken
		startingtoken continuationtoken idempotencytoken locktoken
		proxypass fastcgipass uwsgipass firstpass secondpass renderpass highpass lowpass shouldpass
		testspass askpass`)},
	{anyPhrase, strings.Fields(`password passwd passphrase passcode requirepass masterauth storepass keypass sshpass
		_pass _pw _pwd _psk _otp`)},
	{anyWord, strings.Fields(`token credential credentials authorization secretkeybase
		apikey accesskey secretkey privatekey authkey signingkey encryptionkey masterkey accountkey clientkey appkey
		applicationkey licensekey sessionkey subscriptionkey modelkey sharedkey adminkey
		apisecret accesssecret authsecret signingsecret clientsecret appsecret sessionsecret jwtsecret webhooksecret
		sharedsecret consumersecret`)},
	{randomOnly, strings.Fields(`key secret _pat _auth _creds _jwt _bearer _session _sk _sid sessid jsessionid
		_salt _sig _signature`)},
}

// wholeNames mean something else alone than at the end of a longer name.
var wholeNames = map[string]evidence{
	"PWD": never, "pwd": never, "pass": withDigit, "PASS": anyWord, "key": never, "Key": never, "--key": never,
	"session": never, "--session": never, "_auth": anyWord, "-pass": never,
	"--private-key": opaqueOnly, "--signing-key": opaqueOnly, "user.signingkey": never, // most often a file or an id
}

// maxSecretName bounds the work for a JSON key, which is asked about once for each item under it.
const maxSecretName = 200

// isVariant has the words that tell one of several credentials from the rest, as in DB_PASSWORD_PROD.
var isVariant = oneOf("prod production staging dev test live old new value")

// nameEvidence says what it takes for the value of a key, an option or a variable to be a secret.
func nameEvidence(name string) evidence {
	if need, ok := wholeNames[name]; ok {
		return need
	}
	name = strings.TrimRight(name, "0123456789_")
	last := lastWord(name)
	if isVariant(last) {
		name = strings.TrimRight(name[:len(name)-len(last)], "_-")
		last = lastWord(name)
	}
	if strings.HasSuffix(name, "SECRET") { // a variable holds the secret, where an option or a key often names it
		return anyWord
	}
	need := evidenceByEnding(name, last)
	if need == randomOnly && strings.HasSuffix(name, "_secret") { // as in a settings file
		return opaqueOnly
	}
	return need
}

func evidenceByEnding(name, last string) evidence {
	lastByte := toLower(at(name, len(name)-1))
	for _, row := range nameEndings {
		for _, ending := range row.endings {
			if ending[len(ending)-1] == lastByte && (ending[0] == '_' && ending[1:] == last || endsIn(name, ending)) {
				return row.need
			}
		}
	}
	return never
}

// endsIn reports whether a name ends in suffix, apart from case and separators.
func endsIn(name, suffix string) bool {
	left := len(suffix)
	for i := len(name) - 1; i >= 0 && left > 0; i-- {
		if name[i] == '_' || name[i] == '-' {
			continue
		}
		if toLower(name[i]) != suffix[left-1] {
			return false
		}
		left--
	}
	return left == 0
}

// lastWord returns, in small letters, the last word of a name such as DB_PASS, db-pass or dbPass.
func lastWord(name string) string {
	start := len(name)
	for isLower(at(name, start-1)) {
		start--
	}
	for isUpper(at(name, start-1)) && (!isUpper(at(name, start)) || !isLower(at(name, start+1))) {
		start--
	}
	return strings.ToLower(name[start:])
}
