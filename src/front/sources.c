/* The search path, and the files that have been read from it. They outlive any one specialisation. */
#include "front/sources.h"

#include "base/embedded.h"
#include "front/stamp.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* A name that has been looked for on the path. */
typedef struct {
    const AstFile *from;
    const char *name;
    bool is_package;
    const char *path; /* where it was, or NULL */
} Lookup;

struct Sources {
    Context *ctx;
    const AstFile *main;
    const char *own_folder;
    VEC(const char *) folders;
    VEC(const char *) known_folders; /* all that have ever been on the path, so that each is stored once */
    VEC(const AstFile *) files;
    VEC(const AstFile *) misnamed; /* those on disk whose main function declares another name */
    VEC(Stamp) stamps;
    VEC(Lookup) lookups;
    bool is_stale;
};

static _Noreturn void fail_to_read(Context *ctx, const char *path, int error) {
    fail_at(ctx, NO_SPAN, status_of_errno(error), "cannot read '%s': %s", path, strerror(error));
}

/* A file that the machine fails to find must not leave its name to another function. */
static bool is_kind(Context *ctx, const char *path, mode_t kind) {
    struct stat status;
    if (stat(path, &status) == 0) return (status.st_mode & S_IFMT) == kind;
    if (status_of_errno(errno) != SLF_ERR_SOURCE) fail_to_read(ctx, path, errno);
    return false;
}

static const char *folder_of(Context *ctx, const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? arena_string(ctx, path, (size_t)(slash - path) + 1) : "";
}

/* The buffer is allocated before the file is opened, because allocating can jump. */
static SrcFile *read_source(Context *ctx, const char *path, Stamp *stamp) {
    struct stat status;
    if (stat(path, &status) != 0) fail_to_read(ctx, path, errno);
    if (!S_ISREG(status.st_mode)) fail_at(ctx, NO_SPAN, SLF_ERR_SOURCE, "cannot read '%s': it is not a file", path);
    size_t size = (size_t)status.st_size;
    if (size > MAX_SOURCE_BYTES)
        fail_at(ctx, NO_SPAN, SLF_ERR_UNSUPPORTED, "'%s' is larger than %zu MiB; move its data to a .mat file", path,
                MAX_SOURCE_BYTES >> 20);
    char *bytes = arena_alloc(ctx, size + 1, 1);
    FILE *stream = fopen(path, "rb");
    if (!stream) fail_to_read(ctx, path, errno);
    size_t length = fread(bytes, 1, size, stream);
    int error = ferror(stream) ? errno : 0;
    fclose(stream);
    if (error) fail_to_read(ctx, path, error);
    *stamp = (Stamp){.path = path, .bytes = bytes, .length = length};
    return source_decode(ctx, path, bytes, length);
}

typedef struct {
    Sources *sources;
    const char *path;
    const char *text; /* NULL: read the file */
    bool is_prelude;
    const AstFile *file;
} Load;

static bool is_misnamed(Context *ctx, const AstFile *file) {
    const char *slash = strrchr(file->source->path, '/');
    return strcmp(slash ? slash + 1 : file->source->path, arena_printf(ctx, "%s.m", file->functions.items[0]->name)) !=
           0;
}

static void load_file(Context *ctx, void *data) {
    Load *load = data;
    const char *path = arena_string(ctx, load->path, strlen(load->path));
    Stamp stamp = {0};
    SrcFile *source =
        load->text ? source_decode(ctx, path, load->text, strlen(load->text)) : read_source(ctx, path, &stamp);
    source->is_prelude = load->is_prelude;
    load->file = parse_file(ctx, source);
    if (stamp.path) VEC_PUSH(ctx, load->sources->stamps, stamp);
    if (stamp.path && is_misnamed(ctx, load->file)) VEC_PUSH(ctx, load->sources->misnamed, load->file);
    VEC_PUSH(ctx, load->sources->files, load->file);
}

/* Parses into the sources' own context, and reports a failure through `ctx`. */
static Definition load_once(Context *ctx, Load load) {
    Sources *sources = load.sources;
    for (size_t i = 0; i < sources->files.count && !load.file; i++) {
        const SrcFile *source = sources->files.items[i]->source;
        if (source->is_prelude == load.is_prelude && strcmp(source->path, load.path) == 0)
            load.file = sources->files.items[i];
    }
    if (!load.file) {
        slf_diag diag;
        if (context_try(sources->ctx, &diag, load_file, &load) != SLF_OK) fail_with(ctx, &diag);
    }
    return (Definition){load.file, load.file->functions.items[0]};
}

/* The folder on the path that holds a file, outside any package that it belongs to. */
static const char *root_folder(Context *ctx, const char *path) {
    const char *folder = folder_of(ctx, path);
    while (*folder) {
        const char *parent = folder_of(ctx, arena_string(ctx, folder, strlen(folder) - 1));
        if (folder[strlen(parent)] != '+') break;
        folder = parent;
    }
    return folder;
}

static void add_folder(Context *ctx, Sources *sources, const char *folder) {
    size_t length = strlen(folder), at = 0;
    const char *slash = length && folder[length - 1] != '/' ? "/" : "";
    for (; at < sources->known_folders.count; at++) {
        const char *known = sources->known_folders.items[at];
        if (strncmp(known, folder, length) == 0 && strcmp(known + length, slash) == 0) break;
    }
    if (at == sources->known_folders.count)
        VEC_PUSH(ctx, sources->known_folders, arena_printf(ctx, "%s%s", folder, slash));
    VEC_PUSH(ctx, sources->folders, sources->known_folders.items[at]);
}

Sources *sources_open(Context *ctx, const char *path, const char *text, const char *const *search_path,
                      size_t search_path_count) {
    Sources *sources = NEW(ctx, Sources);
    sources->ctx = ctx;
    Load load = {.sources = sources, .path = path, .text = text};
    load_file(ctx, &load);
    sources->main = load.file;
    sources->own_folder = root_folder(ctx, path);
    add_folder(ctx, sources, sources->own_folder);
    for (size_t i = 0; i < search_path_count; i++) add_folder(ctx, sources, search_path[i]);
    return sources;
}

Definition sources_main(const Sources *sources) {
    return (Definition){sources->main, sources->main->functions.items[0]};
}

size_t sources_output_count(const Sources *sources) {
    const AstFunction *function = sources_main(sources).function;
    return function->outputs.count + function->has_varargout;
}

const char *sources_output_name(const Sources *sources, size_t index) {
    const AstFunction *function = sources_main(sources).function;
    return index < function->outputs.count ? function->outputs.items[index].name : "varargout";
}

Definition sources_find_in_file(const AstFile *file, const char *name) {
    for (size_t i = file->functions.count; i-- > 0;)
        if (strcmp(file->functions.items[i]->name, name) == 0) return (Definition){file, file->functions.items[i]};
    return (Definition){0};
}

bool sources_is_misnamed(const Sources *sources, Definition definition) {
    for (size_t i = 0; i < sources->misnamed.count; i++)
        if (sources->misnamed.items[i]->functions.items[0] == definition.function) return true;
    return false;
}

/* "+a/+b/c" for a.b.c; NULL for text that is no name, so that it cannot lead off the path. */
static const char *relative_path(Context *ctx, const char *name, bool is_package) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    Text path = {.ctx = ctx};
    for (;;) {
        size_t length = strspn(name, allowed);
        bool is_last = name[length] == '\0';
        if (length == 0 || (!is_last && name[length] != '.')) return NULL;
        if (!is_last || is_package) text_put(&path, "+");
        text_append(&path, name, length);
        if (is_last) return text_string(&path);
        text_put(&path, "/");
        name += length + 1;
    }
}

static const char *private_folder(Context *ctx, const char *path) {
    const char *folder = folder_of(ctx, path);
    size_t length = strlen(folder);
    bool is_private = strcmp(folder, "private/") == 0 || (length > 8 && strcmp(folder + length - 9, "/private/") == 0);
    return is_private ? folder : arena_printf(ctx, "%sprivate/", folder);
}

static const char *search(Context *ctx, const Sources *sources, const AstFile *from, const char *name,
                          bool is_package) {
    const char *relative = relative_path(ctx, name, is_package);
    for (size_t i = 0; relative && i <= sources->folders.count; i++) {
        const char *folder = i ? sources->folders.items[i - 1] : private_folder(ctx, from->source->path);
        const char *path = arena_printf(ctx, "%s%s%s", folder, relative, is_package ? "" : ".m");
        if (is_kind(ctx, path, is_package ? S_IFDIR : S_IFREG)) return path;
    }
    return NULL;
}

typedef struct {
    Sources *sources;
    Lookup lookup;
} Noting;

static void note_lookup(Context *ctx, void *data) {
    Noting *noting = data;
    Lookup *lookup = &noting->lookup;
    lookup->name = arena_printf(ctx, "%s", lookup->name);
    if (lookup->path) lookup->path = arena_printf(ctx, "%s", lookup->path);
    VEC_PUSH(ctx, noting->sources->lookups, *lookup);
}

static bool same_path(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

static const char *locate(Context *ctx, Sources *sources, const AstFile *from, const char *name, bool is_package) {
    const char *path = search(ctx, sources, from, name, is_package);
    for (size_t i = 0; i < sources->lookups.count; i++) {
        const Lookup *earlier = &sources->lookups.items[i];
        if (earlier->from != from || earlier->is_package != is_package || strcmp(earlier->name, name) != 0) continue;
        sources->is_stale |= !same_path(earlier->path, path);
        return path;
    }
    slf_diag diag;
    if (context_try(sources->ctx, &diag, note_lookup, &(Noting){sources, {from, name, is_package, path}}) != SLF_OK)
        fail_with(ctx, &diag);
    return path;
}

static const EmbeddedFile *prelude_file(const char *name, bool private_too) {
    const EmbeddedFile *file = embedded_file(prelude_files, name);
    return file && (private_too || !strstr(file->path, "/private/")) ? file : NULL;
}

/* A file that only stands in for one of the prelude's in MATLAB and Octave says so, and is passed over. */
Definition sources_find(Context *ctx, Sources *sources, const AstFile *from, const char *name) {
    const char *path = locate(ctx, sources, from, name, false);
    if (!path) return (Definition){0};
    Definition found = load_once(ctx, (Load){.sources = sources, .path = path});
    bool is_twin = prelude_file(name, false) && strstr(found.file->source->text, "\n%#slicefuse twin");
    return is_twin ? (Definition){0} : found;
}

Definition sources_find_prelude(Context *ctx, Sources *sources, const char *name, bool private_too) {
    const EmbeddedFile *file = prelude_file(name, private_too);
    if (!file) return (Definition){0};
    return load_once(ctx, (Load){.sources = sources, .path = file->path, .text = file->text, .is_prelude = true});
}

bool sources_have(Context *ctx, Sources *sources, const AstFile *from, const char *name) {
    return prelude_file(name, false) || locate(ctx, sources, from, name, false) ||
           locate(ctx, sources, from, name, true);
}

const char *sources_find_unreadable(Context *ctx, const Sources *sources, const char *name) {
    static const char *const endings[] = {".mlx",       ".p",   ".mexa64", ".mexw64", ".mexmaci64",
                                          ".mexmaca64", ".mex", ".oct",    ".M"};
    const char *relative = relative_path(ctx, name, false);
    for (size_t i = 0; relative && i < sources->folders.count; i++)
        for (size_t k = 0; k < COUNT_OF(endings); k++) {
            const char *path = arena_printf(ctx, "%s%s%s", sources->folders.items[i], relative, endings[k]);
            if (is_kind(ctx, path, S_IFREG)) return path;
        }
    return NULL;
}

/* ---- Changes ---- */

typedef struct {
    Sources *sources;
    const char *const *folders;
    size_t count;
} NewPath;

static void replace_folders(Context *ctx, void *data) {
    const NewPath *path = data;
    path->sources->folders.count = 0;
    for (size_t i = 0; i < path->count; i++) add_folder(ctx, path->sources, path->folders[i]);
    add_folder(ctx, path->sources, path->sources->own_folder);
}

static void look_again(Context *ctx, void *data) {
    Sources *sources = data;
    for (size_t i = 0; i < sources->lookups.count && !sources->is_stale; i++) {
        const Lookup *lookup = &sources->lookups.items[i];
        sources->is_stale =
            !same_path(lookup->path, search(ctx, sources, lookup->from, lookup->name, lookup->is_package));
    }
}

slf_status sources_set_path(Sources *sources, const char *const *folders, size_t count, slf_diag *diag) {
    slf_status status = context_try(sources->ctx, diag, replace_folders, &(NewPath){sources, folders, count});
    Context scratch = {0};
    if (status == SLF_OK) status = context_try(&scratch, diag, look_again, sources);
    context_release(&scratch);
    sources->is_stale |= status != SLF_OK;
    return status;
}

bool sources_are_stale(Sources *sources) {
    for (size_t i = 0; i < sources->stamps.count && !sources->is_stale; i++)
        sources->is_stale = !stamp_holds(&sources->stamps.items[i]);
    return sources->is_stale;
}
