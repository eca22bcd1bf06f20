/* Compiles each shader of some files through the C client. compare_client.py builds and runs it.
 *
 * Usage: through_client PYTHON TARGET FILE...
 *
 * The server is told nothing of the guest's state beforehand, so it has to ask. For each shader this writes a
 * line with the status, the size and the number of questions, and then the code or the error.
 */
#include "shaderlift.h"

#include <stdio.h>

typedef struct {
    slift_value snapshot;
    char texts[3][32];
    int questions;
} Guest;

static slift_value by_number(slift_value map, uint64_t number) {
    slift_value key = slift_first(map);
    for (size_t left = slift_length(map); left; left--, key = slift_next(slift_next(key)))
        if (slift_int(key) == number) return slift_next(key);
    key.at = key.end;
    return key;
}

static bool read_memory(void *user, uint64_t address, void *data, size_t size) {
    Guest *guest = (Guest *)user;
    const slift_value memory = slift_get(guest->snapshot, "memory");
    slift_value key = slift_first(memory);
    guest->questions++;
    for (size_t left = slift_length(memory); left; left--, key = slift_next(slift_next(key))) {
        const uint64_t start = slift_int(key);
        if (start <= address && address + size <= start + slift_length(slift_next(key))) {
            memcpy(data, slift_data(slift_next(key)) + (address - start), size);
            return true;
        }
    }
    return false;
}

static bool read_constant(void *user, uint32_t number, uint32_t offset, uint32_t *word) {
    Guest *guest = (Guest *)user;
    const slift_value bank = by_number(slift_get(guest->snapshot, "banks"), number);
    const slift_value alone = by_number(by_number(slift_get(guest->snapshot, "words"), number), offset);
    guest->questions++;
    *word = (uint32_t)slift_int(alone);
    if (slift_type_of(alone) == SLIFT_INT) return true;
    for (size_t i = 0; i < 4 && offset + i < slift_length(bank); i++)
        *word |= (uint32_t)(uint8_t)slift_data(bank)[offset + i] << 8 * i;
    return slift_type_of(bank) == SLIFT_BYTES;
}

static const char *text_of(slift_value value, char text[32]) {
    if (slift_type_of(value) != SLIFT_TEXT) return NULL;
    snprintf(text, 32, "%.*s", (int)slift_length(value), slift_data(value));
    return text;
}

static bool find_texture(void *user, uint32_t handle, slift_texture *texture) {
    Guest *guest = (Guest *)user;
    const slift_value info = by_number(slift_get(guest->snapshot, "textures"), handle);
    guest->questions++;
    texture->type = text_of(slift_get(info, "type"), guest->texts[0]);
    texture->number_type = text_of(slift_get(info, "number_type"), guest->texts[1]);
    texture->format = text_of(slift_get(info, "format"), guest->texts[2]);
    texture->multisample = slift_int(slift_get(info, "multisample"));
    return slift_type_of(info) == SLIFT_MAP;
}

static void compile(slift_client *client, slift_value shader, const char *target) {
    Guest guest = {slift_get(shader, "environment"), {"", "", ""}, 0};
    const slift_environment environment = {&guest, read_memory, read_constant, find_texture};
    slift_message *request = slift_request(client);
    slift_put_text(request, "target", target);
    slift_begin_map(request, "shader");
    slift_value key = slift_first(shader);
    for (size_t left = slift_length(shader); left; left--, key = slift_next(slift_next(key)))
        if (!slift_is(key, "environment")) {
            slift_put_value(request, NULL, key);
            slift_put_value(request, NULL, slift_next(key));
        }

    const slift_reply reply = slift_compile(client, &environment);
    const size_t size = reply.error ? strlen(reply.error) : reply.code_size;
    printf("%d %zu %d\n", (int)reply.status, size, guest.questions);
    fwrite(reply.error ? (const void *)reply.error : reply.code, 1, size, stdout);
}

static bool compile_file(slift_client *client, const char *file, const char *target) {
    slift_put_text(slift_request(client), "source", file);
    const slift_reply loaded = slift_load(client);
    if (loaded.status != SLIFT_OK) {
        fprintf(stderr, "%s\n", loaded.error);
        return false;
    }
    /* The next request reuses the reply's memory. */
    const size_t size = (size_t)(loaded.value.end - loaded.value.at);
    uint8_t *kept = (uint8_t *)malloc(size);
    if (!kept) return false;
    memcpy(kept, loaded.value.at, size);
    const slift_value reply = {kept, kept + size}, shaders = slift_get(reply, "shaders");
    for (size_t i = 0; i < slift_length(shaders); i++) compile(client, slift_at(shaders, i), target);
    free(kept);
    return true;
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    const char *const command[] = {argv[1], "-m", "shaderlift", "serve", NULL};
    slift_client client;
    bool well = slift_start(&client, command);
    for (int i = 3; well && i < argc; i++) well = compile_file(&client, argv[i], argv[2]);
    slift_close(&client);
    return !well;
}
