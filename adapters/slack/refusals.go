package slack

import (
	"slices"
	"strings"

	"github.com/gateway/gateway/mediation"
)

// refusal classes some of the errors that Slack names.
type refusal struct {
	class mediation.Class
	// vague marks errors that do not say what was refused. Of a file or a
	// reaction they are taken to refuse only that, so that the cards go on.
	vague bool
	// badToken marks errors that only the operator can end.
	badToken bool
	codes    string
}

// refusals has every documented error of the methods that the adapter calls.
var refusals = []refusal{
	// Nothing was done, and it passes by itself.
	{class: mediation.Retry, codes: `ratelimited rate_limited request_timeout message_limit_exceeded
		team_added_to_org org_login_required external_channel_migrating streaming_state_conflict hash_conflict`},
	// Nothing was done, and it passes when someone mends the app or the workspace.
	{class: mediation.Retry, badToken: true, codes: `invalid_auth not_authed token_revoked token_expired
		account_inactive not_allowed_token_type missing_scope`},
	{class: mediation.Retry, vague: true, codes: `accesslimited two_factor_setup_required enterprise_is_restricted
		forbidden_team is_bot unknown_method deprecated_endpoint method_deprecated insecure_request missing_args`},

	// The chat is closed to the app.
	{class: mediation.Unreachable, codes: `channel_not_found invalid_channel not_in_channel is_archived is_inactive
		team_not_found channel_is_limited_access messages_tab_disabled app_access_restricted ekm_access_denied
		restricted_action_read_only_channel restricted_action_thread_only_channel
		user_not_found user_not_visible user_disabled`},
	{class: mediation.Unreachable, vague: true, codes: `access_denied no_permission restricted_action
		posting_to_channel_denied method_not_supported_for_channel_type`},

	// The message is gone, or can no longer be changed.
	{class: mediation.Gone, codes: `message_not_found thread_not_found cant_update_message edit_window_closed
		block_mismatch`},

	// The thread or the reply is refused.
	{class: mediation.Rejected, codes: `cannot_reply_to_message restricted_action_thread_locked thread_locked
		restricted_action_non_threadable_channel cant_broadcast_message no_dual_broadcast_content_update`},
	// The file is refused.
	{class: mediation.Rejected, codes: `file_uploads_disabled file_uploads_except_images_disabled
		file_upload_size_restricted file_type_not_allowed blocked_file_type storage_limit_reached snippet_too_large
		alt_txt_too_large unknown_snippet_type unknown_subtype channels_limit_exceeded missing_file_data
		file_not_found file_deleted file_is_deleted file_share_limit_reached max_file_sharing_exceeded
		unable_to_share_files slack_connect_blocked_file_type slack_connect_file_upload_sharing_blocked
		slack_connect_file_link_sharing_blocked slack_connect_canvas_sharing_blocked
		slack_connect_clip_sharing_blocked slack_connect_lists_sharing_blocked`},
	// The reaction is refused.
	{class: mediation.Rejected, codes: `already_reacted no_reaction not_reactable no_access too_many_emoji
		too_many_reactions invalid_name bad_timestamp no_item_specified file_comment_not_found`},
	// The dialog, the Home tab or the private answer is refused.
	{class: mediation.Rejected, codes: `expired_trigger_id exchanged_trigger_id invalid_trigger_id view_too_large
		duplicate_external_id not_enabled not_implemented missing_profile_id user_not_in_channel`},
	// What the message holds is refused.
	{class: mediation.Rejected, codes: `invalid_blocks invalid_blocks_format msg_too_long msg_blocks_too_long no_text
		markdown_text_conflict invalid_attachments too_many_attachments attachment_payload_limit_exceeded
		too_many_contact_cards metadata_too_large invalid_metadata_format invalid_metadata_schema
		metadata_must_be_sent_from_app`},
	// The call is malformed, or asks for what the adapter never does.
	{class: mediation.Rejected, codes: `invalid_arguments missing_argument invalid_arg_name invalid_array_arg
		invalid_charset invalid_form_data invalid_post_type missing_post_type invalid_cursor invalid_ts_latest
		invalid_ts_oldest invalid_metadata_filter_keys as_user_not_supported send_on_behalf_not_allowed
		draft_already_deleted draft_already_sent draft_has_conflict draft_not_found duplicate_channel_not_found
		duplicate_message_not_found invalid_user_combination not_enough_users too_many_users
		users_list_not_supplied`},

	// Slack failed, perhaps halfway.
	{class: mediation.Unknown, codes: `fatal_error internal_error service_unavailable update_failed
		file_update_failed list_record_comment_fetch_failed`},
}

// refusalOf returns the row of an error's name. One that Slack has added since is Unknown, unless its name tells.
func refusalOf(code string) refusal {
	for _, r := range refusals {
		if slices.Contains(strings.Fields(r.codes), code) {
			return r
		}
	}
	if strings.HasPrefix(code, "restricted_action_") {
		return refusalOf("restricted_action")
	}
	return refusal{class: mediation.Unknown}
}
