# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Puppets are kernel clients of ibmf, worked by "puppet NAME COMMAND [KEY=VALUE..]". The keys are
# the fields of the API's structs, and the protocol is ibmf_ping's echo unless they say otherwise.
# A puppet raises a kernel warning if its callbacks overlap or outlive it, or a send never completes.
#
#   register dev= [port= class= version= oui= methods=MASK flags= name= pid= recv=0
#                  window= dest_window= backlog= recv_queue=]
#   unregister
#   request|send ADDRESS [count= timeout= max_timeout= rmpp_timeout= retries= flags= tid= qp=SLOT]
#       size=      the data of a vendor class; or len=, the whole message
#       class= version= base_version= method= attr=; or mad=HEX, over the start of the message
#       wait=1     the blocking form, one after another; batch=1, one call for all
#       spread=N   over N LIDs; check=0, the reply need not be an echo; twice=1, the same message
#       careless=1 the call is passed an error for a message, destination or QP that is lacking
#       no_client=1  a batch is passed an error for its client, and with no_accepted=1 a NULL too
#     ADDRESS is lid=, gid= (IPv6 or IPv4) or route=0,1,.., with [qpn= qkey= pkey= pkey_index= sl=
#       path_bits= gid_index= flow_label= traffic_class= hop_limit= addr_flags=]
#   cancel [n=]                 all sends, or one by its number, which counts from 0
#   set [keep= silent= reply_size= reply_flags= stall= try_unregister= try_wait=LID]
#                               by default requests are echoed at once; stall blocks callbacks
#   answer [wait=1]             the messages that keep=1 has kept
#   dest ADDRESS [count=]; alloc [count= len=]; counters [name=]      make and hold those
#   crowd [count=]              and more clients, which are idle and named crowd0, crowd1, ..
#   hog                         holds the client's lock until it is signalled
#   free                        all that is held or kept
#   qp_alloc [slot= pkey= qkey= send_depth= recv_depth= late_id=]   its id is then 2^32 + late_id
#   qp_modify [slot= pkey= qkey=]; qp_free [slot= in_callback=1]      the next callback then does it
#   filter [slot= class= method= method_mask= flags= limit= keep=1]; unfilter [slot=]
#
# The keys of puppet_stat: accepted, completed, ok or an errno's name (sends with that outcome), bad
# (wrong echoes), received, replies_refused, copies, in_callback, callback_errno (of a refused reply
# or a try_), rmpp_status, last and last_len (the latest message), qpN_qpn|pkey|qkey, filterN_dropped.

PUPPET=/sys/kernel/debug/puppet

# shellcheck disable=SC2034
{
	GET_METHOD=2 SET_METHOD=4 SEND_METHOD=8
	CLIENT_QP0=1 CLIENT_INLINE=2 CLIENT_RAW_RMPP=4
	SEND_RMPP=2 SEND_RETRY_BUSY=4
}

declare -gA ERRNO=(
	[ok]=0 [ESRCH]=3 [EINTR]=4 [EIO]=5 [ENXIO]=6 [EAGAIN]=11 [ENOMEM]=12 [EBUSY]=16 [EEXIST]=17
	[ENODEV]=19 [EINVAL]=22 [ENOSPC]=28 [EDEADLK]=35 [ENODATA]=61 [EUSERS]=87 [EMSGSIZE]=90
	[EPROTONOSUPPORT]=93 [EOPNOTSUPP]=95 [EADDRINUSE]=98 [ECONNABORTED]=103 [ECONNRESET]=104
	[ENOBUFS]=105 [ESHUTDOWN]=108 [ETIMEDOUT]=110 [EHOSTUNREACH]=113 [EALREADY]=114
	[ENETUNREACH]=101 [ECANCELED]=125 [ENOKEY]=126
)

puppet() {
	[[ -e $PUPPET ]] || load puppet
	echo "$*" > "$PUPPET/control"
}

# puppet_refused ERRNO NAME COMMAND..
puppet_refused() {
	assert_fails 1 puppet "${@:2}"
	assert_eq "$(< "$PUPPET/errno")" "${ERRNO[$1]}" "the errno, not $1, of ${*:2}"
}

# Sets PUPPET_VALUE.
puppet_read() {
	local wanted=$2 key value

	PUPPET_VALUE=
	[[ -z ${ERRNO[$2]-} ]] || wanted=errno${ERRNO[$2]} PUPPET_VALUE=0
	while read -r key value; do
		[[ $key != "$wanted" ]] || PUPPET_VALUE=$value
	done <<< "$(< "$PUPPET/$1/stats")"
	[[ $PUPPET_VALUE ]] || fail "puppet $1 has no $2"
}

# puppet_stat NAME KEY: prints it.
puppet_stat() { puppet_read "$@" && echo "$PUPPET_VALUE"; }

# puppet_is NAME KEY VALUE: for wait_for.
puppet_is() { puppet_read "$1" "$2" && [[ $PUPPET_VALUE == "$3" ]]; }

# assert_puppet NAME KEY VALUE [KEY VALUE..]
assert_puppet() {
	local name=$1

	shift
	while (($#)); do
		puppet_read "$name" "$1"
		assert_eq "$PUPPET_VALUE" "$2" "puppet $name $1"
		shift 2
	done
}

# wait_puppet NAME KEY VALUE [KEY VALUE..]: waits for the first, then checks them all.
wait_puppet() {
	wait_for -t 90 puppet_is "$1" "$2" "$3" || :
	assert_puppet "$@"
}

# puppet_log NAME [KIND]: a line for each callback: done, recv, event or copy.
puppet_log() { grep "^${2-}" "$PUPPET/$1/log" || :; }
