// SPDX-License-Identifier: GPL-2.0-only
/* The device nodes: issm, namespaces, netlink, and the end of the device. */
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>
#include <sched.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#include "walk.h"

static struct end asker, server;
static struct message out, in;

static char state_of(pid_t pid)
{
	char path[64], state = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	file = fopen(path, "r");
	if (!file || fscanf(file, "%*d %*s %c", &state) != 1)
		err(1, "%s", path);
	fclose(file);
	return state;
}

static void ignore(int signal)
{
}

/* Returns once the child is asleep in @call, or done. The child exits with @call's errno. */
static pid_t start(int (*call)(void), int unwanted_fd)
{
	pid_t pid = must(fork(), "fork");

	if (!pid) {
		close(unwanted_fd);
		sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = ignore }, NULL);
		_exit(call() < 0 ? errno : 0);
	}
	while (!strchr("SZ", state_of(pid)))
		usleep(1000);
	return pid;
}

static void finish(const char *what, pid_t pid)
{
	int status;

	must(waitpid(pid, &status, 0), "wait");
	if (!WIFEXITED(status))
		errx(1, "%s: died", what);
	errno = WEXITSTATUS(status);
	show(what, errno ? -1 : 0);
}

static int open_issm(void)
{
	return open_node("issm", &near, 0);
}

static int read_blocking(void)
{
	must(fcntl(server.fd, F_SETFL, 0), "fcntl");
	return get(&server, &in, ROOM);
}

static void show_is_sm(const char *what)
{
	long mask = sysfs_number("/sys/class/infiniband/%s/ports/1/cap_mask", device_of(&near));

	printf("%s: IsSM %d\n", what, !!(mask & 2));
}

void walk_issm(void)
{
	pid_t pid;
	int fd;

	show_is_sm("at first");
	fd = must(open_issm(), "open issm");
	show_is_sm("open");
	show("read", read(fd, &in, 512));
	show("write", write(fd, &out, 512));
	show("ioctl", ioctl(fd, IB_USER_MAD_ENABLE_PKEY));
	show("seek", lseek(fd, 0, SEEK_SET));
	show("a second, not waiting", open_node("issm", &near, O_NONBLOCK));

	pid = start(open_issm, fd);
	kill(pid, SIGUSR1);
	finish("a second, interrupted", pid);
	show_is_sm("still open");
	pid = start(open_issm, fd);
	show("a second is waiting", state_of(pid) == 'S');
	close(fd);
	finish("and gets its turn", pid);
	show_is_sm("closed");
}

static int open_umad_elsewhere(void)
{
	must(unshare(CLONE_NEWNET), "unshare");
	return open_node("umad", &near, 0);
}

static int open_issm_elsewhere(void)
{
	must(unshare(CLONE_NEWNET), "unshare");
	return open_issm();
}

void walk_netns(void)
{
	finish("umad from another namespace", start(open_umad_elsewhere, -1));
	if (near.peer.grh_present)
		return;
	finish("issm from another namespace", start(open_issm_elsewhere, -1));
	show_is_sm("afterwards");
	finish("issm from this one", start(open_issm, -1));
}

static void add_attr(struct nlmsghdr *msg, int type, const void *value, size_t len)
{
	struct nlattr *attr = (void *)msg + msg->nlmsg_len;

	*attr = (struct nlattr){ .nla_len = NLA_HDRLEN + len, .nla_type = type };
	memcpy(attr + 1, value, len);
	msg->nlmsg_len += NLA_ALIGN(attr->nla_len);
}

/* WALK_DEVICE is the near device's netlink index. A negative @port is left out. */
void show_lookup(const char *type, int port)
{
	int fd = must(socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA), "socket");
	uint32_t index = atoi(getenv("WALK_DEVICE") ?: "0");
	struct nlmsghdr *msg = calloc(1, 4096);
	struct nlattr *attr;
	uint64_t value;

	msg->nlmsg_len = NLMSG_HDRLEN;
	msg->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_GET_CHARDEV);
	msg->nlmsg_flags = NLM_F_REQUEST;
	add_attr(msg, RDMA_NLDEV_ATTR_DEV_INDEX, &index, sizeof(index));
	add_attr(msg, RDMA_NLDEV_ATTR_CHARDEV_TYPE, type, strlen(type) + 1);
	if (port >= 0)
		add_attr(msg, RDMA_NLDEV_ATTR_PORT_INDEX, &port, sizeof(port));
	must(send(fd, msg, msg->nlmsg_len, 0), "send");
	must(recv(fd, msg, 4096, 0), "recv");

	printf("look up %s of port %d:", type, port);
	if (msg->nlmsg_type == NLMSG_ERROR) {
		printf(" %s", strerrorname_np(-((struct nlmsgerr *)NLMSG_DATA(msg))->error));
		msg->nlmsg_len = 0;
	}
	for (size_t at = NLMSG_HDRLEN; at < msg->nlmsg_len; at += NLA_ALIGN(attr->nla_len)) {
		attr = (void *)msg + at;
		memcpy(&value, attr + 1, sizeof(value));
		if (attr->nla_type == RDMA_NLDEV_ATTR_CHARDEV_NAME)
			printf(" name %s", (char *)(attr + 1));
		else if (attr->nla_type == RDMA_NLDEV_ATTR_CHARDEV)
			printf(" device %u:%u", major(value), minor(value));
		else if (attr->nla_type == RDMA_NLDEV_ATTR_CHARDEV_ABI)
			printf(" ABI %u", (unsigned int)value);
	}
	printf("\n");
	free(msg);
	close(fd);
}

void walk_netlink(void)
{
	for (int port = -1; port <= 2; port++)
		show_lookup("umad", port);
}

/* Leaves the near side with an unread message, a pending request and half an RMPP transfer. */
static void get_busy(void)
{
	server = open_end(&near, true);
	asker = open_end(&far, true);
	add_agent(&server, VENDOR, 1, 1 << GET);
	add_agent(&asker, VENDOR, 0, 1 << GET);

	compose(&out, &server, VENDOR, GET, 1);
	out.mad.rmpp_flags = ACTIVE;
	out.len = 5000;
	out.hdr.timeout_ms = AMPLE;
	out.hdr.retries = 300;
	must(put(&server, &out), "write");
	receive(&asker, &in);

	compose(&out, &asker, VENDOR, GET, 2);
	out.mad.rmpp_version = 1;
	out.mad.rmpp_type = RMPP_DATA;
	out.mad.rmpp_flags = ACTIVE | FIRST;
	out.mad.segment = htobe32(1);
	must(put(&asker, &out), "write");
	do
		receive(&asker, &in);
	while (in.mad.rmpp_type != RMPP_ACK);
}

/* WALK_REMOVE is the shell command that removes the near device. */
static void remove_device(void)
{
	if (system(getenv("WALK_REMOVE") ?: "false"))
		errx(1, "the device was not removed");
}

static int poll_for_error(void)
{
	struct pollfd fd = { .fd = server.fd };

	must(poll(&fd, 1, -1), "poll");
	errno = EBADMSG;
	return fd.revents == POLLERR ? 0 : -1;
}

void walk_removal(void)
{
	struct ib_user_mad_reg_req2 req2 = { .qpn = 1 };
	struct ib_user_mad_reg_req req = { .qpn = 1 };
	int issm = near.peer.grh_present ? -1 : must(open_issm(), "open issm");
	struct end unused = open_end(&near, false);
	uint32_t id = 0;
	pid_t pid;

	get_busy();
	compose(&out, &asker, VENDOR, GET, 3);
	must(put(&asker, &out), "write");
	await(&server);
	pid = start(poll_for_error, -1);
	remove_device();

	finish("a blocked poll ends with POLLERR alone", pid);
	show_poll("gone", &server);
	show("read", get(&server, &in, ROOM));
	show("read less than a header", read(server.fd, &in, 8));
	compose(&out, &server, VENDOR, GET, 4);
	show("write", put(&server, &out));
	out.hdr.id = 32;
	show("write to id 32", put(&server, &out));
	show("v1", ioctl(server.fd, IB_USER_MAD_REGISTER_AGENT, &req));
	show("v2", ioctl(server.fd, IB_USER_MAD_REGISTER_AGENT2, &req2));
	show("v2 without memory", ioctl(server.fd, IB_USER_MAD_REGISTER_AGENT2, NULL));
	show("unregister", ioctl(server.fd, IB_USER_MAD_UNREGISTER_AGENT, &id));
	show("P_Key indices", ioctl(unused.fd, IB_USER_MAD_ENABLE_PKEY));
	show("open", open_node("umad", &near, 0));
	show("close", close(server.fd));
	if (issm >= 0)
		show("close issm", close(issm));
	close(unused.fd);
	close(asker.fd);
}

/* ib_umad would leave these two asleep. */
void walk_wakeups(void)
{
	int issm = must(open_issm(), "open issm");
	pid_t reader, opener;

	get_busy();
	reader = start(read_blocking, issm);
	kill(reader, SIGUSR1);
	finish("an interrupted read", reader);
	reader = start(read_blocking, issm);
	compose(&out, &asker, VENDOR, GET, 3);
	must(put(&asker, &out), "write");
	finish("a read that gets a MAD", reader);

	reader = start(read_blocking, issm);
	opener = start(open_issm, issm);
	remove_device();
	finish("a blocked read", reader);
	finish("a blocked open of issm", opener);
}
