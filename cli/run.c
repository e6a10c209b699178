/* slicefuse run: call a function and store its outputs. */
#include "command.h"
#include "frames.h"
#include "io/outputs.h"
#include "job.h"

static slf_status run(const Options *options, slf_diag *diag) {
    if (option_text(options, OPTION_FRAMES)) return frames_run(options, diag);
    Words paths = options->values[OPTION_OUTPUT];
    Outputs *outputs = NULL;
    Job job;
    slf_status status = job_open(options, &job, diag);
    if (!status) status = outputs_new(paths.items, paths.count, job.nresults, &outputs, diag);
    if (!status && job.call.memory_limit) outputs_take_results(outputs, &job.call);
    if (!status) status = job_read_arguments(&job, diag);
    if (!status) status = job_call(&job, diag);
    if (!status) status = outputs_write(outputs, job.results, job.result_names, diag);
    job_close(&job);
    outputs_free(outputs);
    return status;
}

const Command run_command = {
    .name = "run",
    .operands = "F.m ARG... -o OUT",
    .summary = "call a function and store its outputs",
    .details =
        "Calls the function in F.m and stores its outputs. If anything fails, no output file is made or changed.\n"
        "With --frames, that holds for each frame.\n"
        "Give -o one .mat or .npz file for all outputs, or one .npy, .csv, picture or .raw file for each.\n",
    .options = ALLOW(OUTPUT) | ALLOW(MEMORY) | ALLOW(FRAMES) | CALL_OPTIONS,
    .execute = run,
};
