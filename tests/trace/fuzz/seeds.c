/* Writes the fuzzers' first inputs into a folder for each, under the current one:
 * a small trace in each format. */
#include "tests/trace/sample.h"

#include <err.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

static FILE *create(const char *folder, int number)
{
    char path[64];
    snprintf(path, sizeof path, "%s/%d", folder, number);
    FILE *file = fopen(path, "w");
    if (!file)
        err(1, "%s", path);
    return file;
}

static void write_wrapped(int format, const char *bytes, size_t size)
{
    static uint8_t packed[1 << 16];
    uLongf packed_size = sizeof packed;
    compress(packed, &packed_size, (const Bytef *)bytes, size);
    if (format < SAMPLE_PERFETTO) {
        FILE *file = create("container", format);
        fputs("capturing trace... done\nTRACE:\n", file);
        fwrite(packed, 1, packed_size, file);
        fclose(file);
        return;
    }
    FILE *file = create("perfetto", SAMPLE_FORMATS + format);
    Pf__Packet packet = PF__PACKET__INIT;
    if (format == SAMPLE_PERFETTO)
        SET(packet, compressed_packets, ((ProtobufCBinaryData){packed_size, packed}));
    else
        SET(packet, zstd_compressed_packets,
            ((ProtobufCBinaryData){ZSTD_compress(packed, sizeof packed, bytes, size, 1), packed}));
    sample_write_packet(file, &packet);
    fclose(file);
}

/* The packets that the samples lack, in the wire format: clocks, interned names, processes,
 * polled frequency, CPUs, statistics, child tracks, legacy events, frames and a guest. */
static void write_rare_packets(void)
{
    static const char packets[] =
        "\x0a\x12\x32\x10\x0a\x04\x08\x06\x10\x64"
        "\x0a\x08\x08\x40\x10\x01\x18\x01\x20\x0a"
        "\x0a\x09\x62\x07\x12\x05\x08\x01\x12\x01n"
        "\x0a\x0b\xe2\x03\x08\x08\x00\x22\x04\x08\x01\x10\x02"
        "\x0a\x0b\x40\x05\xd0\x03\x40\x5a\x04\x48\x01\x50\x01"
        "\x0a\x0f\x12\x0d\x0a\x05\x08\x01\x1a\x01p\x12\x04\x08\x02\x18\x01"
        "\x0a\x08\x40\x07\x3a\x04\x58\x09\x58\x08"
        "\x0a\x09\x9a\x04\x06\x0a\x04\x10\x09\x18\x40"
        "\x0a\x09\x92\x02\x06\x08\x02\x12\x02\x18\x03"
        "\x0a\x07\x9a\x02\x04\x0a\x02\x18\x01"
        "\x0a\x0f\xe2\x03\x0c\x08\x02\x22\x04\x08\x03\x10\x01\x3a\x02\x18\x01"
        "\x0a\x07\xe2\x03\x04\x08\x03\x28\x02"
        "\x0a\x08\x40\x05\x5a\x04\x48\x01\x58\x03"
        "\x0a\x0b\x40\x07\xd0\x02\x01\x5a\x04\x48\x02\x58\x03"
        "\x0a\x09\xe2\x02\x06\x08\x03\x10\x04\x30\x09"
        "\x0a\x0c\x68\x01\x5a\x08\x08\x02\x32\x04\x10\x58\x18\x04"
        "\x0a\x0f\x40\x05\xe2\x04\x0a\x22\x08\x08\x01\x10\x02\x20\x03\x30\x02"
        "\x0a\x09\x40\x09\xe2\x04\x04\x2a\x02\x08\x01"
        "\x0a\x0f\x90\x06\x01\x0a\x0a\x50\x04\x12\x06\x08\x05\x62\x02\x10\x09";
    FILE *file = create("perfetto", 2 * SAMPLE_FORMATS);
    fwrite(packets, 1, sizeof packets - 1, file);
    fclose(file);
}

static void write_rare_texts(void)
{
    FILE *file = create("json", SAMPLE_FORMATS);
    fputs("[{\"ph\":\"X\",\"name\":\"a\",\"ts\":1.5,\"dur\":9,\"pid\":\"p\",\"tid\":1},"
          "{\"ph\":\"X\",\"name\":\"b\",\"ts\":2e0,\"dur\":\"3\",\"pid\":\"p\",\"tid\":1},"
          "{\"ph\":\"M\",\"name\":\"process_name\",\"args\":{\"name\":\"n\"},\"pid\":2},",
          file);
    fclose(file);
    file = create("html", SAMPLE_FORMATS);
    fputs("<html>\n  var linuxPerfData = \"\\\na-1 [000] 1.0: 0: B|1|a\\n\\\n"
          "a-1 [000] 2.0: 0: E\\n\";\n",
          file);
    fclose(file);
}

static const char *folder_of(enum sample_format format)
{
    if (format == SAMPLE_JSON)
        return "json";
    if (format == SAMPLE_TRACE_DAT)
        return "dat";
    if (format == SAMPLE_HTML)
        return "html";
    return format < SAMPLE_PERFETTO ? "text" : "perfetto";
}

int main(void)
{
    for (int format = 0; format < SAMPLE_FORMATS; format++) {
        static struct machine machine;
        char *bytes;
        size_t size;
        FILE *memory = open_memstream(&bytes, &size);
        machine_start(&machine, (uint64_t)format, 50);
        /* Until threads are on the CPUs there are only wake-ups. */
        for (int step = 0; step < 2000; step++)
            machine_step(&machine);
        bool is_binary = format >= SAMPLE_PERFETTO && format != SAMPLE_JSON;
        sample_write(memory, &machine, format, is_binary ? 200 : 2500);
        fclose(memory);

        FILE *file = create(folder_of(format), format);
        fwrite(bytes, 1, size, file);
        fclose(file);
        if (format < SAMPLE_JSON)
            write_wrapped(format, bytes, size);
        free(bytes);
    }
    write_rare_packets();
    write_rare_texts();
    return 0;
}
