// Package adaptertest holds the promises that every chat adapter must keep.
//
// Each case runs a whole gateway with the real adapter against its platform's
// emulator, and plays agents and people. It names no platform: what a platform
// forces is a field of Setup, whose zero value is the strictest.
//
// A case waits on events, never on time. Whatever waits for a message also waits for
// its chat to come to rest, so that the next step races with no call to the platform.
package adaptertest

import (
	"log/slog"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
)

// Setup describes an adapter and its platform.
type Setup struct {
	// Connect starts a new emulator and returns an adapter for it that logs to log.
	// The adapter is run again after each restart of the gateway.
	Connect func(t *testing.T, log *slog.Logger) (emulator.Platform, mediation.Adapter)
	// Remove takes the bot out of a group, and returns the function that puts it back.
	Remove func(p emulator.Platform, by emulator.User, chat string) (addBack func())
	// Outages are the ways to go deaf that only this platform has.
	Outages []Outage
	Threads Threads

	// LeavesTwins says that a send whose reply was lost can be neither found nor
	// deduplicated, so the card may show twice.
	LeavesTwins bool
	// DropsPresses says that a press which the bot does not take at once is lost,
	// so the person has to press again. So may a stranger's message be.
	DropsPresses bool
	// HidesDeletions says that the bot learns of a deleted message only by editing it.
	HidesDeletions bool
	// KeepsAnswers says that every private answer stays, so a refusal looks like any other.
	KeepsAnswers bool
	// SplitsPastes says that the apps send a long text as several messages.
	SplitsPastes bool
	// LacksDirectThreads says that a private chat can have no threads.
	LacksDirectThreads bool
}

// Threads are what people can do about the threads that the bot starts.
type Threads struct {
	// Allow lets the bot start threads in a chat. It is nil if the bot needs no leave.
	Allow func(p emulator.Platform, chat string)
	// Reveal lets the bot read what does not mention it. It is nil if it can anyway.
	Reveal func(emulator.Platform)
	// Title is nil if threads have none.
	Title func(emulator.Platform, emulator.Place) string
	// Lock makes a thread take no more from the bot.
	Lock func(emulator.Platform, emulator.Place)
	// Delete removes a thread and its messages. It is nil if nobody can.
	Delete func(emulator.Platform, emulator.Place)
}

// Outage is a way for the bot to stop receiving, which passes when it is ended.
type Outage struct {
	Name string
	// Cause is part of what /readyz must say.
	Cause string
	// Prepare, if set, is given the adapter before it runs, to shorten its timeouts.
	Prepare func(mediation.Adapter)
	Begin   func(emulator.Platform) (end func())
}

// cases run as subtests under their own names.
var cases = []func(*testing.T, Setup){
	requestReachesItsAudienceAndOneTapSettlesEveryCopy,
	noteArrivesWithItsDenial,
	laterReasonIsStored,
	noteDecidesNothingAndGoesWithTheApproval,
	eachApprovalKeepsItsOwnNote,
	editMakesASuccessorThatNeedsItsOwnTap,
	choicesAndBooleansArePicked,
	untouchedAndOverlongValuesAreNoChange,
	manyFieldsAreAllWithinReach,
	editInARoomIsOnlyItsOpenersToMake,
	noteOutlivesAColleaguesDecisionAndAnExpiry,
	cardShowsEnoughToDecide,
	buttonAndWaitOutliveARestart,
	secondTapIsToldTheRealState,
	redeliveredEventChangesNothing,
	eachButtonSettlesItsOwnRequest,
	racingTapsHaveOneWinner,
	decisionElsewhereClosesTheCard,

	nobodyDecidesUntilSomeoneIsPaired,
	outsidersAllGetTheSameAnswer,
	typedTextGrantsNothing,
	pairingCodeWorksOnceForTenMinutes,
	pairingIsRefusedInAGroup,
	guessingCodesIsLimited,
	unpairingEndsAuthorityAtOnce,

	deferBringsANewCardAtTheChosenTime,
	deferredCardCanBeApproved,
	onePersonsDeferLeavesASharedCardWaiting,
	everyButtonOfALongListOfGrantsHasItsLine,
	expiredCardOffersOneRecheck,
	withdrawnRequestCannotBeApproved,
	cardSaysWhenItsAskerHasStoppedWaiting,
	newRequestWithdrawsOlderOnesInItsGroup,
	oneKeyGivesOneCard,

	textStaysText,
	longestTextsArrive,
	hiddenCharactersAreShownAsMarks,
	filesGoAheadOfTheirCard,
	oversizedFileIsLeftOutAndNamed,
	linkButtonShowsItsHost,
	credentialsAreMaskedEverywhere,
	botTokenAppearsInNoOutput,

	rateLimitDelaysOnlyItsRoom,
	editsCoalesceBehindANewCard,
	floodStarvesNeitherEditsNorOtherAgents,
	blockedRoomIsLeftAloneUntilItReturns,
	passingFailureIsRetriedWhileItMatters,
	deletedCardIsSentAgain,
	lostReplyLeavesAWorkingCard,
	hungRoomHoldsUpNoOther,
	requestMadeDuringAnOutageArrivesAfterIt,

	requestGoesAheadOfABacklogWhichCollapses,
	replyToOneTasksBacklogSteersIt,
	tappedCardAndItsRunGoAheadOfOtherEdits,
	longUpdateYieldsToACardBetweenItsParts,
	progressWaitsBehindACard,
	approvalThatIsUsedAtOnceIsOneEdit,

	chatThatTakesNoFilesStillGetsItsCards,
	rejectedCardIsReplacedByOneThatCannotApprove,
	bindingSaysWhatTheBotLacks,
	cardInARoomNotifiesWhoMayStillDecide,
	cardInAThreadNotifiesAndAPrivateOneMentionsNobody,
	unknownOutcomeInARoomNotifiesWhoMayClearIt,

	pressThatCannotBeStoredIsNoSuccess,
	pressThatKeepsFailingIsRefused,
	deafReceiverIsReportedAndRecovers,
	eventsFromWhileTheGatewayWasDownAreHandled,
	unreadableEventAndSlowAnswersBlockNothing,
	burstOfPressesIsAllTaken,
	receiptsStayInTheirThread,
	commandsWorkInEveryForm,

	onlyAnOwnerBindsAndUnbindsARoom,
	unbindingClosesCardsUntilTheRoomIsBoundAgain,
	roomBoundLaterGetsWhatIsPending,
	anyonePairedDecidesWhatIsAskedOfARoom,
	onlyThePeopleNamedDecideInARoom,
	outsidersInARoomAreRefusedInPrivate,
	noteInARoomIsOnlyItsOpenersToWrite,
	chatterInARoomIsIgnored,
	cardStaysInItsTopic,
	roomWithoutTheBotWaitsForItsReturn,

	oneCardAdvancesThroughEveryKindOfQuestion,
	otherTakesThePersonsOwnWords,
	backReplacesAnAnswerAndSkipGivesNone,
	lockedAnswersOutliveEveryEnding,
	doubleOrLaggingTapNeverAnswersTheNextQuestion,
	replyToALaggingCardIsNotTaken,
	fileIsNoAnswer,
	oneViewerStartsAndAnotherFinishes,
	answerElsewhereAdvancesTheCard,
	tenChoicesFitBesideEveryControl,
	choiceTooLongForAButtonIsShownWhole,
	questionsTooLongForACardArriveWhole,
	typedReplyAnswersTheOpenQuestion,
	proseAndPlainMessagesSteerInsteadOfAnswering,
	questionsAndTasksStayText,
	backShowsOwnTextAndNextKeepsIt,
	answerIsErasedOnlyWhenThatIsAsked,
	textForAQuestionThatTheCardHasLeftIsHandedBack,
	staleCopyNeitherSendsNorReplacesWhatAnotherPersonChose,
	staleCopyDoesNotReplaceAnAnswerFromTheAPI,
	typedListLeavesNoTickOut,
	ownTextFitsBesideTenChoicesAndEveryControl,

	cardGoesFromRunningToTheResult,
	stopReachesTheRunnerAndEveryCard,
	unknownRunIsRecoveredClearedAndRechecked,
	keptOutputComesAsAFile,
	longestResultFitsItsCard,

	skillIsInstalledSetUpAndUpdated,

	statusCardUpdatesInPlace,
	stopWithdrawsRequestsAndRefusesMore,
	stopCommandFindsItsTaskOrAsks,
	onlyItsPeopleStopATask,
	tasksCommandListsWhatRunsHere,
	manyLongTasksFitTheListAndThePicker,

	replyToAnyCardOfATaskReachesItsMailbox,
	replyToACardOfNoTaskSteersNone,
	laterReasonReachesTheMailbox,
	plainMessageGoesToTheOnlyLiveTask,
	pickerKeepsItsMessageAcrossARestart,
	inARoomOnlyRepliesAndMentionsSteer,
	mainRoomSteersAnyTaskAndAProjectRoomOnlyItsOwn,
	receiptFollowsItsMessageUntilItIsRead,
	receiptSaysWhenTheAgentHasGoneSilent,
	refusalsNameTheirCause,
	emptyMessageIsRefused,
	redeliveredMessageIsStoredOnce,
	relayShowsOnTheReceiptAndPostsNothing,
	messageRacingACancelIsKeptOrRefused,

	fourConversationsHaveAThreadEach,
	privateChatHasThreadsWhereItCan,
	threadIsReadAfterAnOutage,
	taskCardGoesFirstEvenAfterAFailure,
	withoutThreadsCardsAnswerTheirTasksCard,
	lockedThreadLosesNoCard,
	threadStartsAfreshWithADeletedCard,
	quietTaskNotifiesNobodyUntilItsPersonIsAway,
	quietTaskSurfacesAheadOfItsRequest,
	awayReleasesAHeldCardAndBackHoldsAgain,
	allowButtonsMakeGrantsThatCanBeKeptAndRevoked,
	newReachesOnlyARenewableTask,

	photosAndFilesReachTheAgentUnderSafeNames,
	fileWaitsWithItsPicker,
	fileThatFailsIsNamedInTheReceipt,
	slowDownloadKeepsTheOrderAcrossARestart,
	fileForATaskThatEndsIsNotKept,

	quorumCardShowsWhoHasApprovedAndWhoStillMay,
	unansweredCardRemindsOnceAndThenEscalates,
	escalationToARoomOpensNoOtherRoom,
	quietHoursDeliverSilently,
	pendingCommandBringsWorkingCardsOfEveryAgent,
	onlyAnOwnerInvitesAColleague,

	markdownArrivesWithoutItsMarkup,
	markdownPingsNobody,
	longUpdateArrivesWholeAndEachPartSteers,
}

// Run tests an adapter. The cases run in parallel, each on a gateway of its own.
func Run(t *testing.T, s Setup) {
	all := slices.Clone(cases)
	all = append(all, inboundCases...)
	if s.SplitsPastes {
		all = append(all, longPasteAnswersOnlyOneQuestion)
	}
	if !s.LeavesTwins {
		all = append(all, lostReplyInARoomLeavesOneCardThatCloses)
	}
	if !s.HidesDeletions {
		all = append(all, deletedCardReturnsToItsRoom, deletedMessageIsWithdrawnWhileUnread)
	}
	if s.Threads.Delete != nil {
		all = append(all, deletedThreadGivesUpItsOpenCards)
	}
	if s.Threads.Reveal != nil {
		all = append(all, unreadableMessageInAThreadIsNotLostInSilence)
	}
	if s.Threads.Allow != nil {
		all = append(all, threadThatCannotBeStartedHoldsUpNoCard)
	}
	for _, test := range all {
		name := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
		parallel(t, name[strings.LastIndex(name, ".")+1:], func(t *testing.T) { test(t, s) })
	}
}

func parallel(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t)
	})
}
