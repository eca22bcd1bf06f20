/* Compiles a fragment shader straight out of a pretend emulator's memory.
 *
 *     shaderlift serve --header > shaderlift.h
 *     gcc -I. examples/emulator.c -o emulator && ./emulator
 *
 * Arguments, if there are any, are the command that starts the server.
 */
#include "shaderlift.h"

#include <stdio.h>

enum { PROGRAM = 0x1030, HANDLES = 0x2000, HANDLE_BANK = 2, BANK_BYTES = 0x100, TEXTURE = 7 };

typedef struct {
    uint8_t memory[0x4000];
} Gpu;

static bool read_memory(void *user, uint64_t address, void *data, size_t size) {
    const Gpu *gpu = (const Gpu *)user;
    if (address > sizeof gpu->memory || size > sizeof gpu->memory - address) return false;
    memcpy(data, gpu->memory + address, size);
    return true;
}

static bool read_constant(void *user, uint32_t bank, uint32_t offset, uint32_t *word) {
    *word = 0;
    return bank == HANDLE_BANK && (offset >= BANK_BYTES || read_memory(user, HANDLES + offset, word, 4));
}

static bool find_texture(void *user, uint32_t handle, slift_texture *texture) {
    (void)user;
    texture->type = "2d";
    texture->number_type = "uint";
    return (handle & 0xFFFFF) == TEXTURE;
}

/* The guest uploads a header and `TLD.LZ R0, RZ, 0x4, 2D, 0xf; FMUL R0, R0, c[0x3][0x0]; EXIT`. */
static void upload(Gpu *gpu) {
    const uint64_t code[] = {0x001FBC00FDE007EF, 0xDC380047AFF7FF00, 0x4C68000C00070000, 0xE30000000007000F};
    uint32_t header[20] = {0x1462};
    header[18] = 0xF;
    memcpy(gpu->memory + PROGRAM, header, sizeof header);
    memcpy(gpu->memory + PROGRAM + sizeof header, code, sizeof code);
    gpu->memory[HANDLES + 0x10] = TEXTURE;
}

static slift_reply compile_fragment_shader(slift_client *client, Gpu *gpu, uint32_t address) {
    const slift_environment environment = {gpu, read_memory, read_constant, find_texture};
    slift_message *request = slift_request(client);
    slift_put_text(request, "target", "spirv");
    slift_begin_map(request, "profile");
    slift_put_text(request, "preset", "desktop");
    slift_put_bool(request, "demote", false);
    slift_end(request);
    slift_begin_map(request, "shader");
    slift_put_text(request, "arch", "maxwell");
    slift_put_text(request, "stage", "fragment");
    slift_put_int(request, "address", address);
    slift_begin_map(request, "abi");
    slift_put_int(request, "texture_bank", HANDLE_BANK);
    return slift_compile(client, &environment);
}

static void report(slift_reply reply) {
    if (reply.status != SLIFT_OK) {
        printf("failed: %s\n", reply.error);
        return;
    }
    printf("SPIR-V with the magic number %08x\n", (unsigned)*(const uint32_t *)reply.code);
    const slift_value textures = slift_get(slift_get(reply.value, "reflection"), "textures");
    for (size_t i = 0; i < slift_length(textures); i++) {
        const slift_value texture = slift_at(textures, i), handle = slift_get(texture, "handle");
        const slift_value numbers = slift_get(texture, "number_type");
        printf("binding %d: a %.*s texture whose handle is at c[%d][%d]\n",
               (int)slift_int(slift_get(texture, "binding")), (int)slift_length(numbers), slift_data(numbers),
               (int)slift_int(slift_get(handle, "bank")), (int)slift_int(slift_get(handle, "offset")));
    }
}

int main(int argc, char **argv) {
    static Gpu gpu;
    slift_client client;
    const bool started = slift_start(&client, argc > 1 ? (const char *const *)argv + 1 : NULL);
    if (started) {
        upload(&gpu);
        report(compile_fragment_shader(&client, &gpu, 0x9000)); /* nothing is there, and the server goes on */
        report(compile_fragment_shader(&client, &gpu, PROGRAM));
    } else {
        fprintf(stderr, "the server does not start\n");
    }
    slift_close(&client);
    return !started;
}
