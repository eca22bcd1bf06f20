/* A client of `shaderlift serve`, in one header, for C99 and C++. docs/serve.md is its manual.
 *
 * Use a client from one thread at a time. Whatever a reply points at lasts until the client's next request.
 * With a strict -std=c99, define _POSIX_C_SOURCE as 200809L or more before any #include.
 */
#ifndef SHADERLIFT_H
#define SHADERLIFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SLIFT_PROTOCOL 1

/* Reading a reply ------------------------------------------------------------------------------------ */

/* A MessagePack value. What is missing, or of another type, reads as nil, zero or empty. */
typedef struct {
    const uint8_t *at, *end;
} slift_value;

typedef enum {
    SLIFT_NIL,
    SLIFT_BOOL,
    SLIFT_INT,
    SLIFT_FLOAT,
    SLIFT_TEXT,
    SLIFT_BYTES,
    SLIFT_ARRAY,
    SLIFT_MAP
} slift_type;

typedef struct {
    slift_type type;
    uint64_t number; /* a scalar's bits, or else a length */
    const uint8_t *rest;
} slift_head_;

/* After the tag come `width` bytes, most significant first, which are shifted into `number`. */
static inline slift_head_ slift_parse_(slift_value value, slift_type type, uint64_t number, int width) {
    const slift_head_ nothing = {SLIFT_NIL, 0, value.end};
    if (value.end - value.at <= width) return nothing;
    for (int i = 1; i <= width; i++) number = number << 8 | value.at[i];
    const slift_head_ head = {type, number, value.at + 1 + width};
    return type >= SLIFT_TEXT && number > (uint64_t)(value.end - head.rest) ? nothing : head;
}

static inline slift_head_ slift_head_of_(slift_value value) {
    const uint8_t tag = value.at == value.end ? 0xc0 : *value.at;
    if (tag < 0x80 || tag >= 0xe0) return slift_parse_(value, SLIFT_INT, (uint64_t)(int64_t)(int8_t)tag, 0);
    if (tag < 0xa0) return slift_parse_(value, tag < 0x90 ? SLIFT_MAP : SLIFT_ARRAY, tag & 15u, 0);
    if (tag < 0xc0) return slift_parse_(value, SLIFT_TEXT, tag & 31u, 0);
    if (tag == 0xc2 || tag == 0xc3) return slift_parse_(value, SLIFT_BOOL, tag & 1u, 0);
    if (tag >= 0xc4 && tag <= 0xc6) return slift_parse_(value, SLIFT_BYTES, 0, 1 << (tag - 0xc4));
    if (tag == 0xcb) return slift_parse_(value, SLIFT_FLOAT, 0, 8);
    if (tag >= 0xcc && tag <= 0xd3) {
        const bool negative = tag >= 0xd0 && value.end - value.at > 1 && value.at[1] >= 0x80;
        return slift_parse_(value, SLIFT_INT, negative ? UINT64_MAX : 0, 1 << (tag & 3));
    }
    if (tag >= 0xd9 && tag <= 0xdb) return slift_parse_(value, SLIFT_TEXT, 0, 1 << (tag - 0xd9));
    if (tag >= 0xdc) return slift_parse_(value, tag < 0xde ? SLIFT_ARRAY : SLIFT_MAP, 0, 2 << (tag & 1));
    return slift_parse_(value, SLIFT_NIL, 0, 0); /* the server sends no other kind */
}

static inline slift_type slift_type_of(slift_value value) { return slift_head_of_(value).type; }

/* Of an integer or a boolean. Cast it to int64_t where it may be negative. */
static inline uint64_t slift_int(slift_value value) {
    const slift_head_ head = slift_head_of_(value);
    return head.type == SLIFT_INT || head.type == SLIFT_BOOL ? head.number : 0;
}

static inline double slift_float(slift_value value) {
    const slift_head_ head = slift_head_of_(value);
    double number = 0;
    if (head.type == SLIFT_FLOAT) memcpy(&number, &head.number, sizeof number);
    return number;
}

/* The bytes of a text or of binary data, the elements of an array, or the pairs of a map. */
static inline size_t slift_length(slift_value value) {
    const slift_head_ head = slift_head_of_(value);
    return head.type >= SLIFT_TEXT ? (size_t)head.number : 0;
}

/* Of a text or of binary data. No zero follows it. */
static inline const char *slift_data(slift_value value) {
    const slift_head_ head = slift_head_of_(value);
    return head.type == SLIFT_TEXT || head.type == SLIFT_BYTES ? (const char *)head.rest : NULL;
}

static inline bool slift_is(slift_value value, const char *text) {
    const slift_head_ head = slift_head_of_(value);
    return head.type == SLIFT_TEXT && head.number == strlen(text) && !memcmp(head.rest, text, strlen(text));
}

/* With slift_next and slift_length, walks an array, or a map's keys and values in turn. */
static inline slift_value slift_first(slift_value value) {
    const slift_head_ head = slift_head_of_(value);
    value.at = head.type >= SLIFT_ARRAY && head.number ? head.rest : value.end;
    return value;
}

static inline slift_value slift_next(slift_value value) {
    for (uint64_t left = 1; left && value.at != value.end; left--) {
        const slift_head_ head = slift_head_of_(value);
        value.at = head.rest;
        if (head.type >= SLIFT_ARRAY) left += head.number << (head.type == SLIFT_MAP);
        else if (head.type >= SLIFT_TEXT) value.at += head.number;
    }
    return value;
}

static inline slift_value slift_at(slift_value array, size_t index) {
    slift_value element = slift_first(array);
    if (slift_type_of(array) != SLIFT_ARRAY || index >= slift_length(array)) element.at = element.end;
    for (; index && element.at != element.end; index--) element = slift_next(element);
    return element;
}

static inline slift_value slift_get(slift_value map, const char *name) {
    slift_value key = slift_first(map);
    for (size_t left = slift_type_of(map) == SLIFT_MAP ? slift_length(map) : 0; left; left--) {
        if (slift_is(key, name)) return slift_next(key);
        key = slift_next(slift_next(key));
    }
    key.at = key.end;
    return key;
}

/* Writing a request ---------------------------------------------------------------------------------- */

enum { SLIFT_HEADER_ = 8, SLIFT_DEPTH_ = 16 };

typedef struct {
    uint8_t *data;
    size_t size, capacity;
} slift_buffer_;

/* Each function that adds a value takes its `key` in the open map. That is NULL within an array, and in a map
 * with integer keys, where keys and values are added in turn. */
typedef struct {
    slift_buffer_ buffer;
    size_t starts[SLIFT_DEPTH_];
    uint32_t counts[SLIFT_DEPTH_];
    int depth;
    bool failed;
} slift_message;

static inline bool slift_reserve_(slift_buffer_ *buffer, size_t size) {
    if (size <= buffer->capacity) return true;
    uint8_t *data = size < SIZE_MAX / 2 ? (uint8_t *)realloc(buffer->data, 2 * size) : NULL;
    if (data) {
        buffer->data = data;
        buffer->capacity = 2 * size;
    }
    return data != NULL;
}

static inline void slift_append_(slift_message *message, const void *data, size_t size) {
    slift_buffer_ *buffer = &message->buffer;
    if (size > UINT32_MAX - buffer->size || !slift_reserve_(buffer, buffer->size + size)) {
        message->failed = true;
    } else if (size) {
        memcpy(buffer->data + buffer->size, data, size);
        buffer->size += size;
    }
}

static inline void slift_tag_(slift_message *message, uint8_t tag, uint64_t number, size_t width) {
    uint8_t bytes[9] = {tag};
    for (size_t i = width; i; i--, number >>= 8) bytes[i] = (uint8_t)number;
    slift_append_(message, bytes, 1 + width);
}

static inline void slift_key_(slift_message *message, const char *key) {
    message->counts[message->depth] += key ? 2 : 1;
    if (key) {
        slift_tag_(message, 0xdb, strlen(key), 4);
        slift_append_(message, key, strlen(key));
    }
}

static inline void slift_put_nil(slift_message *message, const char *key) {
    slift_key_(message, key);
    slift_tag_(message, 0xc0, 0, 0);
}

static inline void slift_put_bool(slift_message *message, const char *key, bool truth) {
    slift_key_(message, key);
    slift_tag_(message, truth ? 0xc3 : 0xc2, 0, 0);
}

static inline void slift_put_int(slift_message *message, const char *key, int64_t number) {
    slift_key_(message, key);
    slift_tag_(message, 0xd3, (uint64_t)number, 8);
}

static inline void slift_put_float(slift_message *message, const char *key, double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    slift_key_(message, key);
    slift_tag_(message, 0xcb, bits, 8);
}

static inline void slift_put_text(slift_message *message, const char *key, const char *text) {
    slift_key_(message, key);
    slift_tag_(message, 0xdb, strlen(text), 4);
    slift_append_(message, text, strlen(text));
}

static inline void slift_put_bytes(slift_message *message, const char *key, const void *data, size_t size) {
    slift_key_(message, key);
    slift_tag_(message, 0xc6, size, 4);
    slift_append_(message, data, size);
}

/* Copies a part of a reply, such as one stage's "outputs" to the next one's "previous_outputs". */
static inline void slift_put_value(slift_message *message, const char *key, slift_value value) {
    if (value.at == value.end) slift_put_nil(message, key);
    else {
        slift_key_(message, key);
        slift_append_(message, value.at, (size_t)(slift_next(value).at - value.at));
    }
}

static inline void slift_begin_(slift_message *message, const char *key, uint8_t tag) {
    slift_key_(message, key);
    if (message->depth + 1 == SLIFT_DEPTH_) message->failed = true;
    else message->depth++;
    message->starts[message->depth] = message->buffer.size;
    message->counts[message->depth] = 0;
    slift_tag_(message, tag, 0, 4);
}

static inline void slift_begin_map(slift_message *message, const char *key) {
    slift_begin_(message, key, 0xdf);
}

static inline void slift_begin_array(slift_message *message, const char *key) {
    slift_begin_(message, key, 0xdd);
}

/* Closes the innermost map or array. Sending a message closes all. */
static inline void slift_end(slift_message *message) {
    if (message->depth == 0) message->failed = true;
    if (message->failed) return;
    uint8_t *head = message->buffer.data + message->starts[message->depth];
    uint32_t count = message->counts[message->depth--] >> (*head == 0xdf);
    for (int i = 4; i; i--, count >>= 8) head[i] = (uint8_t)count;
}

static inline slift_message *slift_restart_(slift_message *message) {
    const uint8_t header[SLIFT_HEADER_] = {0};
    message->buffer.size = 0;
    message->depth = 0;
    message->failed = false;
    slift_append_(message, header, sizeof header);
    return message;
}

/* Talking to the server ------------------------------------------------------------------------------ */

/* Each moves exactly `size` bytes, or returns false. */
typedef struct {
    void *user;
    bool (*read)(void *user, void *data, size_t size);
    bool (*write)(void *user, const void *data, size_t size);
} slift_transport;

typedef struct {
    const char *type;        /* such as "2d" */
    const char *number_type; /* NULL for "float" */
    const char *format;      /* of a storage image, or NULL */
    bool multisample;
} slift_texture;

/* The guest's state. A function returns false for "unknown", and may be NULL. */
typedef struct {
    void *user;
    bool (*read_memory)(void *user, uint64_t address, void *data, size_t size);
    bool (*read_constant)(void *user, uint32_t bank, uint32_t offset, uint32_t *word);
    bool (*texture)(void *user, uint32_t handle, slift_texture *texture);
} slift_environment;

typedef struct {
    slift_transport transport;
    slift_message request, answer;
    slift_buffer_ received, copy;
    bool lost;
    int socket;
    long process;
} slift_client;

typedef enum {
    SLIFT_OK,
    SLIFT_FAILED, /* this request did; the next may not */
    SLIFT_LOST    /* the server has gone: close the client, and start another */
} slift_status;

typedef struct {
    slift_status status;
    const char *error; /* unless it is SLIFT_OK */
    const void *code;  /* of a compile: aligned for any type, and followed by a zero */
    size_t code_size;
    slift_value value; /* all of the result or the error */
} slift_reply;

enum {
    SLIFT_HELLO_ = 1,
    SLIFT_COMPILE_,
    SLIFT_LOAD_,
    SLIFT_ANSWER_,
    SLIFT_RESULT_,
    SLIFT_ERROR_,
    SLIFT_QUESTION_
};

/* For a server that you have started yourself, as on Windows. */
static inline void slift_attach(slift_client *client, slift_transport transport) {
    memset(client, 0, sizeof *client);
    client->transport = transport;
}

/* Starts the map that slift_compile or slift_load sends. The last reply can still be read. */
static inline slift_message *slift_request(slift_client *client) {
    slift_begin_map(slift_restart_(&client->request), NULL);
    return &client->request;
}

static inline bool slift_send_(slift_client *client, slift_message *message, uint8_t kind) {
    while (message->depth && !message->failed) slift_end(message);
    if (message->failed) return false;
    uint8_t *header = message->buffer.data;
    for (int i = 0; i < 4; i++) header[i] = (uint8_t)((message->buffer.size - SLIFT_HEADER_) >> 8 * i);
    header[4] = SLIFT_PROTOCOL;
    header[6] = kind;
    return client->transport.write(client->transport.user, header, message->buffer.size);
}

/* Gives the kind, or 0. */
static inline int slift_receive_(slift_client *client, slift_value *value) {
    uint8_t header[SLIFT_HEADER_];
    size_t size = 0;
    if (!client->transport.read(client->transport.user, header, sizeof header)) return 0;
    for (int i = 3; i >= 0; i--) size = size << 8 | header[i];
    if (header[4] != SLIFT_PROTOCOL || header[5] || !size || !slift_reserve_(&client->received, size))
        return 0;
    if (!client->transport.read(client->transport.user, client->received.data, size)) return 0;
    value->at = client->received.data;
    value->end = value->at + size;
    return header[6] | header[7] << 8;
}

static inline slift_message *slift_answer_(slift_client *client, const slift_environment *guest,
                                           slift_value question) {
    slift_message *answer = slift_restart_(&client->answer);
    const slift_value method = slift_get(question, "method"), arguments = slift_get(question, "arguments");
    const uint64_t first = slift_int(slift_at(arguments, 0));
    const uint32_t second = (uint32_t)slift_int(slift_at(arguments, 1));
    slift_texture texture = {"2d", NULL, NULL, false};
    uint32_t word = 0;
    if (guest && guest->read_memory && slift_is(method, "read_memory")) {
        if (!slift_reserve_(&client->copy, second)) answer->failed = true;
        else if (!guest->read_memory(guest->user, first, client->copy.data, second))
            slift_put_nil(answer, NULL);
        else slift_put_bytes(answer, NULL, client->copy.data, second);
    } else if (guest && guest->read_constant && slift_is(method, "read_constant") &&
               guest->read_constant(guest->user, (uint32_t)first, second, &word)) {
        slift_put_int(answer, NULL, word);
    } else if (guest && guest->texture && slift_is(method, "texture") &&
               guest->texture(guest->user, (uint32_t)first, &texture)) {
        slift_begin_map(answer, NULL);
        slift_put_text(answer, "type", texture.type);
        if (texture.number_type) slift_put_text(answer, "number_type", texture.number_type);
        if (texture.format) slift_put_text(answer, "format", texture.format);
        slift_put_bool(answer, "multisample", texture.multisample);
    } else {
        slift_put_nil(answer, NULL);
    }
    return answer;
}

static inline slift_reply slift_call_(slift_client *client, uint8_t request, const slift_environment *guest) {
    slift_reply reply = {
        SLIFT_FAILED, "the request is too large, or its maps do not nest", NULL, 0, {NULL, NULL}};
    if (client->request.failed || !client->request.buffer.size) return reply;

    int kind = 0;
    if (!client->lost && slift_send_(client, &client->request, request))
        kind = slift_receive_(client, &reply.value);
    while (kind == SLIFT_QUESTION_) {
        const bool sent = slift_send_(client, slift_answer_(client, guest, reply.value), SLIFT_ANSWER_);
        kind = sent ? slift_receive_(client, &reply.value) : 0;
    }
    if (kind != SLIFT_RESULT_ && kind != SLIFT_ERROR_) {
        client->lost = true;
        reply.status = SLIFT_LOST;
        reply.error = "the server has gone";
        reply.value.at = reply.value.end;
        return reply;
    }

    const slift_value payload = slift_get(reply.value, kind == SLIFT_RESULT_ ? "code" : "text");
    const char *data = slift_data(payload);
    const size_t size = data ? slift_length(payload) : 0;
    reply.error = "there is no memory for the reply";
    if (!slift_reserve_(&client->copy, size + 1)) return reply;
    if (data) memcpy(client->copy.data, data, size);
    client->copy.data[size] = 0;
    if (kind == SLIFT_ERROR_) reply.error = (const char *)client->copy.data;
    else {
        reply.status = SLIFT_OK;
        reply.error = NULL;
        reply.code = client->copy.data;
        reply.code_size = size;
    }
    return reply;
}

/* Sends the request, and answers the server's questions from `guest`, which may be NULL. */
static inline slift_reply slift_compile(slift_client *client, const slift_environment *guest) {
    return slift_call_(client, SLIFT_COMPILE_, guest);
}

static inline slift_reply slift_load(slift_client *client) { return slift_call_(client, SLIFT_LOAD_, NULL); }

/* Waits until the server is ready. */
static inline slift_reply slift_hello(slift_client *client) {
    slift_request(client);
    return slift_call_(client, SLIFT_HELLO_, NULL);
}

#ifndef _WIN32
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" char **environ;
#else
extern char **environ;
#endif

static inline bool slift_read_socket_(void *client, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t moved = recv(((slift_client *)client)->socket, (char *)data + done, size - done, 0);
        if (moved > 0) done += (size_t)moved;
        else if (moved == 0 || errno != EINTR) return false;
    }
    return true;
}

/* A socket, unlike a pipe, can be written after the server has died without raising SIGPIPE. */
static inline bool slift_write_socket_(void *client, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const int socket = ((slift_client *)client)->socket;
        const ssize_t moved = send(socket, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (moved >= 0) done += (size_t)moved;
        else if (errno != EINTR) return false;
    }
    return true;
}

/* Runs `command`, whose last element is NULL; by default `shaderlift serve`. The client must then stay where
 * it is in memory. Close it whether or not this succeeds. */
static inline bool slift_start(slift_client *client, const char *const *command) {
    static const char *const usual[] = {"shaderlift", "serve", NULL};
    const slift_transport transport = {client, slift_read_socket_, slift_write_socket_};
    posix_spawn_file_actions_t actions;
    int ends[2];
    pid_t process = 0;
    slift_attach(client, transport);
    client->lost = true;
    if (!command) command = usual;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) return false;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    if (!posix_spawn_file_actions_init(&actions)) {
        client->lost = posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO) ||
                       posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) ||
                       posix_spawnp(&process, command[0], &actions, NULL, (char *const *)command, environ);
        posix_spawn_file_actions_destroy(&actions);
    }
    close(ends[1]);
    if (client->lost) close(ends[0]);
    else {
        client->socket = ends[0];
        client->process = process;
    }
    return !client->lost && slift_hello(client).status == SLIFT_OK;
}
#endif

/* Frees the client. A server that slift_start ran ends, and is waited for. */
static inline void slift_close(slift_client *client) {
#ifndef _WIN32
    if (client->process) {
        shutdown(client->socket, SHUT_RDWR);
        close(client->socket);
        while (waitpid((pid_t)client->process, NULL, 0) < 0 && errno == EINTR) continue;
    }
#endif
    free(client->request.buffer.data);
    free(client->answer.buffer.data);
    free(client->received.data);
    free(client->copy.data);
    memset(client, 0, sizeof *client);
    client->lost = true;
}

#endif
