# An ACP agent whose first turn asks to run a command, to edit a file and to leave its planning mode.
ask() {
	printf '{"jsonrpc":"2.0","id":"ask-%s","method":"session/request_permission","params":{"sessionId":"s1",' "$1"
	printf '"options":[{"optionId":"yes","name":"Allow","kind":"allow_once"},'
	printf '{"optionId":"no","name":"Reject","kind":"reject_once"}],"toolCall":{"toolCallId":"%s",%s}}}\n' "$1" "$2"
}

while read -r line; do
	id=$(printf '%s\n' "$line" | sed 's/.*"id":\([0-9]*\).*/\1/')
	case $line in
	*'"initialize"'*)
		printf '{"jsonrpc":"2.0","id":%s,"result":{"protocolVersion":1}}\n' "$id"
		;;
	*'"session/new"'*)
		printf '{"jsonrpc":"2.0","id":%s,"result":{"sessionId":"s1"}}\n' "$id"
		;;
	*'"session/prompt"'*)
		ask command '"kind":"execute","title":"npm test","rawInput":{"command":"npm test","description":"Run the unit tests"}'
		;;
	*'"ask-command"'*)
		diff='{"type":"diff","path":"'$PWD'/retry.js","oldText":"tries = 1\n","newText":"tries = 3\n"}'
		ask edit '"kind":"edit","title":"Edit retry.js","content":['"$diff"']'
		;;
	*'"ask-edit"'*)
		ask plan '"kind":"switch_mode","title":"Ready to code?","rawInput":{"plan":"## Steps\n\n1. Add a **retry**\n2. Test it"}'
		;;
	esac
done
