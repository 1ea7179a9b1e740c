package mask

// format is a kind of token that a fixed part gives away.
type format struct {
	// prefixes are the fixed parts, with spaces between.
	prefixes string
	// rest is a regular expression for what follows a prefix. If it has a group, only that is secret.
	rest string
}

var formats = []format{
	// This gateway
	{"gwa_ gwp_ gwl_ gws_", `[[:alnum:]]{26,}`},

	// Code hosts and build services
	{"ghp_ gho_ ghu_ ghs_ ghr_", `[[:alnum:]]{30,}`},
	{"glpat- glrt-", `[\w-]{20,}(?:\.[0-9a-z.]{9,12}\b)?`},
	{"gldt- glptt- glcbt- glffct- glft- glimt- glagent- gloas- glsoat- GR1348941", `[\w-]{20,}`},
	{"ATATT3 ATCTT3 ATBB", `[\w=-]{28,}`},
	{"github_pat_ sgp_ squ_ sqp_ sqa_ bkua_ CCIPAT_", `\w{40,}`},
	{"API-", `[A-Z0-9]{26,}`},
	{"pat. sat.", `[\w-]{22}\.[[:alnum:]]{24}\.[[:alnum:]]{20,}`},

	// Package registries
	{"npm_ rubygems_ CLOJARS_", `[[:alnum:]]{36,}`},
	{"pypi-Ag AKCp cmVmd", `[\w-]{50,}`},
	{"dckr_pat_ dckr_oat_", `[\w-]{27,}`},

	// Models
	{"sk-", `[[:alnum:]]{20}[\w-]*|[\w-]{37,}`},
	{"hf_ api_org_ r8_ gsk_ xai- pplx-", `[[:alnum:]]{34,}`},
	{"nvapi- lsv2_ tvly- pcsk_", `[\w-]{32,}`},
	{"ABSK bedrock-api-key-", `[[:alnum:]+/]{28,}=*`},

	// Clouds and databases
	{"AKIA ASIA ABIA ACCA", `[A-Z0-9]{16}\b`},
	{"A3T", `[A-Z0-9]{17}\b`},
	{"AIza AQVN HRKU- fo1_ tk-us- sha256~", `[\w-]{35,}`},
	{"GOCSPX-", `[\w-]{24,}`},
	{"ya29. pscale_tkn_ pscale_oauth_ pscale_pw_ tfp_", `[\w.-]{30,}[\w-]`},
	{"t1.", `[\w-]+=*\.[\w-]{86}=*`},
	{"LTAI", `[[:alnum:]]{20}\b`},
	{"dop_v1_ doo_v1_ dor_v1_", `[[:xdigit:]]{64,}`},
	{"fm1a_ fm1r_ fm2_", `[[:alnum:]+/]{100,}=*`},
	{"v1.0-", `[[:xdigit:]]{24}-[[:xdigit:]]{146}`},
	{"dapi", `[0-9a-h]{32}(?:-\d)?\b`},
	{"4b1d", `[[:alnum:]]{38}\b`},
	{"sbp_ nfp_ pul- pnu_ ico-", `[[:alnum:]]{32,}`},
	{"sb_secret_ tskey- dnkey-", `[\w-]{30,}`},
	{"sm_aat_ sm_pat_ sm_sat_", `[[:alnum:]]{16,}`},
	{".atlasv1.", `([\w-]{60,99})`},
	{"Q~", `([\w~.-]{31,34})(?:[^\w~.-]|$)`},

	// Stores of secrets, and signing in
	{"hvs. hvb.", `[\w-]{24,}`},
	{"dp.pt. dp.st. dp.sa. dp.ct.", `(?:[\w-]{2,35}\.)?[[:alnum:]]{40,}`},
	{"ops_eyJ ZXlK", `[\w+/-]{48,}=*`},
	{"A3-", `[A-Z0-9]{6}-[A-Z0-9-]{29,30}\b`},
	{"AGE-SECRET-KEY-1", `[A-Z0-9]{58}`},
	{"sc_ ext_ scauth_ authress_", `[[:alnum:]]{5,30}\.\w{4,6}\.acc[\w-]{11,33}\.[\w+/-]{30,}=*`},
	{"eyJ eyA", `[\w-]{7,}\.[\w-]{3,}\.[\w-]{25,}=*`}, // a JSON web token

	// Monitoring
	{"glc_ eyJrIjoi sntrys_", `[\w+/]{32}[\w+/=]*`},
	{"glsa_ sntryu_", `\w{40,}`},
	{"dt0c01.", `[[:alnum:]]{24}\.[[:alnum:]]{64}`},
	{"NRAK- NRII- NRJS-", `[\w-]{19,}`},

	// Chat, mail and work tools
	{"xoxb- xoxp- xoxa- xoxr- xoxs- xoxo- xoxe- xoxc- xoxe.xoxb- xoxe.xoxp- xapp-", `[\w-]{8,}`},
	{"0 1 2 3 4 5 6 7 8 9", `\d{4,15}:[\w-]{34,46}`},  // Telegram
	{"bot", `(\d{5,16}:[\w-]{34,46})`},                // the same, in an address
	{"M N O", `[\w-]{22,27}\.[\w-]{6,7}\.[\w-]{27,}`}, // Discord
	{"SG.", `[\w.-]{65,}[\w-]`},
	{"xkeysib- PMAK- fio-u- figd_", `[\w-]{40,}`},
	{"lin_api_ ntn_ rdme_ p8e-", `[[:alnum:]]{32,}`},
	{"pat", `[[:alnum:]]{14}\.[[:xdigit:]]{64}`},
	{"s-s4t2ud- s-s4t2af-", `[[:xdigit:]]{64}`},

	// Payments, shops and shipping
	{"sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_", `[[:alnum:]]{10,}`},
	{"whsec_", `[[:alnum:]+/]{24,}=*`},
	{"EAAA EAAM EAAC sq0atp- sq0csp-", `[\w-]{22,}`},
	{"shpat_ shpca_ shppa_ shpss_ shippo_live_ shippo_test_", `[[:xdigit:]]{32,}`},
	{"FLWSECK- FLWSECK_TEST-", `[\w-]{12,}`},
	{"duffel_live_ duffel_test_ EZAK EZTK", `[\w-]{43,}`},

	// Addresses that end in a secret, after the ids that say where a message goes
	{"hooks.slack.com/", `(?:services|triggers|workflows)/(?:\w+/){2,3}(\w{20,})`},
	{"discord.com/api/webhooks/ discordapp.com/api/webhooks/", `\w+/([\w-]{20,})`},
	{"webhook.office.com/webhookb2/", `[\w@-]+/\w+/(\w{20,})`},

	// user:password@host, or a token in place of both. A slash or '#' ends the authority, so what comes before
	// one is a host. Programs disagree on which '@' ends the password, so a host between two stays.
	{"://", `[\w.+%!@^~=*,${}-]*:([\w.+%!^~=*,:-]+(?:@[\w+%!^~=*,-]*)*)@`},
	{":", `([\w.+%!#^~=*-]+)@(?:tcp|unix)\(`}, // as Go's MySQL driver has it
	{"https://", `([[:alnum:]]{32,})@`},
}
