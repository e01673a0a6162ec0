// SPDX-License-Identifier: GPL-2.0-only
/*
 * Actors: an owner's name, a user and a cgroup. Rows of the tables point to one
 * instead of holding its strings. It keeps the cgroup's path, because a job's
 * cgroup has usually gone by the time that somebody asks what the job did.
 *
 * An actor is freed with its last reference, so there are never more of them
 * than there are accounts and rows. Any context may get or put one.
 */
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/ctype.h>
#include <linux/hashtable.h>
#include <linux/jhash.h>

#include "actor.h"
#include "ibmf_namespace.h"

#define CGROUP_PATH_MAX 256

static DEFINE_HASHTABLE(actors, 10);
static DEFINE_SPINLOCK(actors_lock);

/* Both need the RCU read lock. */
#ifdef CONFIG_CGROUPS
static u64 task_cgroup_id(struct task_struct *task)
{
	return cgroup_id(task_dfl_cgroup(task));
}

static void task_cgroup_name(struct task_struct *task, char *path)
{
	cgroup_path(task_dfl_cgroup(task), path, CGROUP_PATH_MAX);
}
#else
static u64 task_cgroup_id(struct task_struct *task)
{
	return 0;
}

static void task_cgroup_name(struct task_struct *task, char *path)
{
}
#endif

static struct ibmf_actor *find_and_hold(const struct ibmf_actor *like, u32 hash)
{
	struct ibmf_actor *actor;

	lockdep_assert_held(&actors_lock);
	hash_for_each_possible(actors, actor, node, hash)
		if (uid_eq(actor->uid, like->uid) && actor->cgroup_id == like->cgroup_id &&
		    !strcmp(actor->name, like->name))
			break;
	return ibmf_actor_hold(actor);
}

static struct ibmf_actor *create(const struct ibmf_actor *like, u32 hash, struct task_struct *task,
				 gfp_t gfp)
{
	char path[CGROUP_PATH_MAX] = "";
	struct ibmf_actor *actor, *rival;
	unsigned long flags;
	size_t size;

	rcu_read_lock();
	if (task)
		task_cgroup_name(task, path);
	rcu_read_unlock();
	size = strlen(path) + 1;
	actor = kmalloc(struct_size(actor, cgroup, size), gfp);
	if (!actor)
		return NULL;
	*actor = *like;
	refcount_set(&actor->ref, 1);
	memcpy(actor->cgroup, path, size);

	spin_lock_irqsave(&actors_lock, flags);
	rival = find_and_hold(like, hash);
	if (!rival)
		hash_add(actors, &actor->node, hash);
	spin_unlock_irqrestore(&actors_lock, flags);
	if (!rival)
		return actor;
	kfree(actor);
	return rival;
}

/* With the user and the cgroup of @task, unless that is NULL. Returns NULL for lack of memory. */
struct ibmf_actor *ibmf_actor_get(const char *name, struct task_struct *task, gfp_t gfp)
{
	struct ibmf_actor like = { .uid = INVALID_UID }, *actor;
	unsigned long flags;
	u32 hash;

	/* The name becomes a directory, and goes into logs and labels. */
	strscpy(like.name, *name ? name : "_", sizeof(like.name));
	for (char *c = like.name; *c; c++)
		if (!(isascii(*c) && isalnum(*c)) && *c != '-')
			*c = '_';

	rcu_read_lock();
	if (task) {
		like.uid = task_uid(task);
		like.cgroup_id = task_cgroup_id(task);
	}
	rcu_read_unlock();
	hash = jhash(like.name, strlen(like.name), __kuid_val(like.uid) + like.cgroup_id);
	spin_lock_irqsave(&actors_lock, flags);
	actor = find_and_hold(&like, hash);
	spin_unlock_irqrestore(&actors_lock, flags);
	return actor ?: create(&like, hash, task, gfp);
}
IBMF_EXPORT_INTERNAL(ibmf_actor_get);

void ibmf_actor_put(struct ibmf_actor *actor)
{
	unsigned long flags;

	if (!actor || refcount_dec_not_one(&actor->ref))
		return;
	spin_lock_irqsave(&actors_lock, flags);
	if (refcount_dec_and_test(&actor->ref)) {
		hash_del(&actor->node);
		kfree(actor);
	}
	spin_unlock_irqrestore(&actors_lock, flags);
}
IBMF_EXPORT_INTERNAL(ibmf_actor_put);
