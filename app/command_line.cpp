#include "app/command_line.h"

#include "app/option_values.h"
#include "app/terminal.h"
#include "core/base/keywords.h"
#include "core/base/number.h"
#include "core/base/quantity.h"
#include "core/base/text.h"
#include "core/regimes/pipelined/pipeline_json.h"
#include "core/regimes/pipelined/pipeline_rules.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

namespace shardscape {
namespace {

constexpr std::array<std::string_view, 7> commandNames{"inspect", "map",    "pipeline", "sweep",
                                                       "export",  "verify", "calibrate"};

/// Adds an option that `take` reads. If it is given more than once, `take` gets each value in turn.
void addOption(CLI::App& command, const std::string& name, const std::string& form, const std::string& help,
               const std::function<void(const std::string&)>& take)
{
    const auto takeAll = [=](const CLI::results_t& values) {
        try {
            std::ranges::for_each(values, take);
        } catch (const InputError& error) {
            throw InputError("", name, error.what());
        }
        return true;
    };
    command.add_option(name, takeAll, help)->type_name(form)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void addFile(CLI::App& command, const std::string& name, const std::string& help, std::filesystem::path& file)
{
    const auto take = [&file](const CLI::results_t& values) {
        file = values.front();
        return true;
    };
    command.add_option(name, take, help)->required();
}

/// With no unit, a number is in the unit of the JSON results.
template <typename Kind>
Kind parseLimit(const std::string& text)
{
    const auto bare = parseNumber(text, DecimalMark::Point);
    const Kind limit = bare ? Kind{*bare} : parseQuantity<Kind>(text);
    if (limit.value < 0) {
        throw InputError("", "", inQuotes(text) + " must not be negative");
    }
    return limit;
}

void addBits(CLI::App& command, NetworkOptions& options, const std::string& help)
{
    addOption(command, "--bits", "N", help,
              [&](const std::string& text) { options.bits = static_cast<int>(parseCount(text, 1, 64)); });
}

void addWidths(CLI::App& command, NetworkOptions& options)
{
    const auto add = [&](const std::string& name, const std::string& what, std::optional<int>& width) {
        addOption(command, name, "N", "The same for " + what + " alone",
                  [&width](const std::string& text) { width = static_cast<int>(parseCount(text, 1, 64)); });
    };
    addBits(command, options, "Width of floating-point tensors (default 16)");
    add("--weight-bits", "weights", options.weightBits);
    add("--activation-bits", "activations", options.activationBits);
    add("--partial-sum-bits", "partial sums", options.partialSumBits);
    add("--cache-bits", "the key-value cache", options.cacheBits);
}

/// Any of these asks for serving.
void addServing(CLI::App& command, NetworkOptions& options)
{
    const auto lengths = [&options]() -> RequestLengths& {
        return options.serving ? *options.serving : options.serving.emplace();
    };
    addOption(command, "--prompt-tokens", "N", "Serve requests with prompts this long (default 1024)",
              [lengths](const std::string& text) { lengths().prompt = parseCount(text, 2, INT32_MAX); });
    addOption(command, "--output-tokens", "N", "Serve requests with outputs this long (default 128)",
              [lengths](const std::string& text) { lengths().output = parseCount(text, 1, INT32_MAX); });
    addOption(command, "--concurrency", "N", "Serve this many requests at once (default 1)",
              [lengths, &options](const std::string& text) {
                  lengths();
                  options.batch = parseCount(text, 1, INT32_MAX);
              });
}

void addNetwork(CLI::App& command, Arguments& arguments)
{
    NetworkOptions& options = arguments.network;
    addFile(command, "NETWORK", "ONNX, a Hugging Face config.json, a SCALE-Sim CSV or Shardscape's JSON",
            arguments.input);
    addOption(command, "--dim", "NAME=N", "Bind a symbolic size (repeatable)",
              [&](const std::string& text) { addDim(text, options); });
    addOption(command, "--shape", "INPUT=1x3x224x224", "Set an input's shape (repeatable)",
              [&](const std::string& text) { addShape(text, options); });
    addOption(command, "--batch", "N", "Replace the batch size",
              [&](const std::string& text) { options.batch = parseCount(text, 1, INT32_MAX); });
    addWidths(command, options);
    command.add_flag("--fuse-attention", options.fuseAttention,
                     "Make each attention one layer, whose scores stay on chip");
    addServing(command, options);
}

Seconds parseTimeLimit(const std::string& text)
{
    const auto limit = parseLimit<Seconds>(text);
    if (limit.value == 0 || limit.value > 1e9) {
        throw InputError("", "", inQuotes(text) + " must be more than 0 and at most 1e9 seconds");
    }
    return limit;
}

void addThreads(CLI::App& command, SolverSettings& settings)
{
    addOption(command, "--threads", "N", "Threads to search on (default: one per core)",
              [&](const std::string& text) { settings.threads = static_cast<int>(parseCount(text, 1, 1024)); });
}

void addSearchOptions(CLI::App& command, SolverSettings& settings)
{
    addOption(
        command, "--method", "NAME", "auto (default), exact, genetic, baseline or whole-layer",
        [&](const std::string& text) { settings.method = static_cast<Method>(parseKeyword(text, methodKeywords)); });
    addOption(command, "--objective", "NAME", "latency (default), energy, price or throughput",
              [&](const std::string& text) {
                  settings.objective = static_cast<Objective>(parseKeyword(text, objectiveKeywords));
              });
    addThreads(command, settings);
    addOption(command, "--seed", "N", "Seed for random choices (default 1)",
              [&](const std::string& text) { settings.seed = parseSeed(text); });
    addOption(command, "--time-limit", "SECONDS", "Search for this long, in place of a fixed amount of work",
              [&](const std::string& text) { settings.timeLimit = parseTimeLimit(text); });
    addOption(command, "--pin", "LAYER=DEVICES:SPLIT",
              "Fix a layer's place, as in conv1=a0,a1,a2,a3:H2,K2 (repeatable)",
              [&](const std::string& text) { addPin(text, settings); });
}

void addBudgets(CLI::App& command, Budgets& budgets)
{
    const auto add = [&]<typename Kind>(const std::string& name, const std::string& form, const std::string& help,
                                        std::optional<Kind>& limit) {
        addOption(command, name, form, help, [&limit](const std::string& text) { limit = parseLimit<Kind>(text); });
    };
    add("--max-latency", "TIME", "Budget, such as 5ms", budgets.latency);
    add("--max-area", "AREA", "Budget, such as 100mm2", budgets.area);
    add("--max-power", "POWER", "Budget, such as 75W", budgets.power);
    add("--max-price", "PRICE", "Budget, in the system's currency", budgets.price);
    addOption(command, "--max-accelerators", "N", "Use at most this many", [&](const std::string& text) {
        budgets.accelerators = static_cast<int>(parseCount(text, 1, INT32_MAX));
    });
}

void addPipelining(CLI::App& command, Arguments& arguments)
{
    PipelineSettings& settings = arguments.search.pipeline;
    const auto addCount = [&]<typename Count>(const std::string& name, const std::string& help,
                                              std::optional<Count>& count) {
        addOption(command, name, "N", help, [&count](const std::string& text) {
            count = static_cast<Count>(parseCount(text, 1, maxGlobalBatch));
        });
    };
    addCount("--max-batch", "For throughput: also try larger batches, up to this", settings.maxBatch);
    addCount("--max-stages", "For throughput and training: 1 rules out pipelining", settings.maxStages);
    command.add_flag("--train", arguments.mode.train, "Plan for the throughput of training");
    addCount("--global-batch", "Samples behind each update (default: --batch, or 256)", arguments.mode.globalBatch);
    addCount("--microbatch", "Samples in a microbatch of training (default: searched)", settings.microbatch);
    addOption(command, "--schedule", "NAME", "gpipe, 1f1b or 2bw (default: searched)", [&](const std::string& text) {
        settings.order = static_cast<PassOrder>(parseKeyword(text, passOrderKeywords));
    });
    addOption(command, "--optimizer", "NAME", "adam (default), momentum or sgd", [&](const std::string& text) {
        arguments.mode.optimizer = static_cast<Optimizer>(parseKeyword(text, optimizerKeywords));
    });
}

void addProfile(CLI::App& command, Arguments& arguments)
{
    ProfileOptions& options = arguments.profile;
    const auto addCount = [&](const std::string& name, const std::string& help, std::optional<int>& count, int least,
                              int most) {
        addOption(command, name, "N", help,
                  [=, &count](const std::string& text) { count = static_cast<int>(parseCount(text, least, most)); });
    };
    addFile(command, "PROFILE", "A placement profile or a Piper profile, as in examples/profiles", arguments.input);
    addCount("--devices", "Accelerators, in place of the file's", options.devices, 0, maxProfileDevices);
    addOption(command, "--memory", "BYTES", "Memory of each accelerator, such as 16GiB",
              [&](const std::string& text) { options.memory = parseLimit<Bytes>(text); });
    addCount("--cpus", "CPU cores (placement profiles)", options.cpus, 0, maxProfileDevices);
    addCount("--microbatches", "Microbatches in a batch (Piper profiles)", options.microbatches, 1,
             maxProfileMicrobatches);
    addOption(command, "--bandwidth", "BYTES_PER_S", "Bandwidth between devices (Piper profiles)",
              [&](const std::string& text) {
                  options.bandwidth = parseLimit<BytesPerSecond>(text).value;
                  if (*options.bandwidth < leastProfileBandwidth) {
                      throw InputError("", "", inQuotes(text) + " must be more than 0");
                  }
              });
}

void addExport(CLI::App& command, Arguments& arguments)
{
    ExportRequest& request = arguments.exported;
    const auto addChoice = [&]<typename Choice>(const std::string& name, const std::string& help,
                                                std::span<const std::string_view> keywords,
                                                std::optional<Choice>& choice) {
        addOption(command, name, "NAME", help, [=, &choice](const std::string& text) {
            choice = static_cast<Choice>(parseKeyword(text, keywords));
        });
    };
    command.remove_option(command.get_option("--json"));
    addFile(command, "SESSION", "A file from map --save or from the window", arguments.input);
    addFile(command, "-o,--output", "Report: .pdf, .html. Figure: .svg, .pdf, .png. Data: .csv, .json, .trace.json",
            request.file);
    command.get_option("--output")->type_name("FILE");
    addChoice("--figure", "pareto, gantt, shards, system, designs or sweep", figureKeywords, request.figure);
    addOption(command, "--size", "SIZE", "Of a figure: column (default), page, 120mm, 3.5x2.5in or 1600x900px",
              [&](const std::string& text) { request.size = parseFigureSize(text); });
    addOption(command, "--dpi", "N", "Resolution of a PNG (default 300)",
              [&](const std::string& text) { request.dotsPerInch = static_cast<int>(parseCount(text, 50, 2400)); });
    addOption(command, "--axes", "X,Y", "Of the Pareto front, such as energy,latency",
              [&](const std::string& text) { request.axes = parseFrontAxes(text); });
    addChoice("--table", "Of a CSV: layers (default), front, tasks, links or sweep", csvTableKeywords, request.table);
    addChoice("--paper", "Of a PDF report: a4 (default) or letter", paperKeywords, request.paper);
    addOption(command, "--plan", "PLAN", "selected (default), best, baseline, whole-layer, or a number on the front",
              [&](const std::string& text) { arguments.plan = text; });
}

SweepPart parseSweepPart(const std::string& text)
{
    const std::vector<std::string_view> halves = splitAt(text, '/');
    if (halves.size() != 2) {
        throw InputError("", "", "expected K/N, such as 2/8, but found " + inQuotes(text));
    }
    const std::int64_t count = parseCount(halves[1], 1, maxSweepPoints);
    return {parseCount(halves[0], 1, count), count};
}

void addSweep(CLI::App& command, Arguments& arguments)
{
    SweepArguments& sweep = arguments.sweep;
    const auto takeFiles = [&sweep](const CLI::results_t& names) {
        sweep.files.assign(names.begin(), names.end());
        return true;
    };
    command.remove_option(command.get_option("--json"));
    command.add_option("FILE", takeFiles, "The sweep's JSON file; with --merge, its parts")
        ->required()
        ->expected(1, -1)
        ->allow_extra_args();
    addFile(command, "-o,--output", "The CSV table. If it exists, the sweep resumes", sweep.table);
    command.get_option("--output")->type_name("FILE.csv");
    addOption(command, "--shard", "K/N", "Run only part K of N, counted from 1",
              [&](const std::string& text) { sweep.part = parseSweepPart(text); });
    command.add_flag("--merge", sweep.merges, "Join the parts into the table of a single run");
    addThreads(command, arguments.search);
}

void describeCommands(CLI::App& app, Arguments& arguments, ExitStatus& status)
{
    const auto addCommand = [&](const std::string& name, const std::string& help, auto run) -> CLI::App& {
        CLI::App& command = *app.add_subcommand(name, help);
        command.footer("");
        command.add_flag("--json", arguments.json, "Print one JSON object");
        return *command.callback([run, &arguments, &status] { status = run(arguments); });
    };
    addNetwork(addCommand("inspect", "List a network's layers, MACs and weights", runInspect), arguments);

    CLI::App& map = addCommand("map", "Choose the system's designs, and shard each layer over it", runMap);
    addNetwork(map, arguments);
    addFile(map, "SYSTEM", "A system file, as in examples/. Lists and ranges in it ask for a co-design",
            arguments.system);
    addSearchOptions(map, arguments.search);
    addBudgets(map, arguments.search.budgets);
    addPipelining(map, arguments);
    addOption(map, "--save", "FILE.shardscape", "Keep the network, the system and the plans in a session",
              [&](const std::string& text) { arguments.save = text; });
    addOption(map, "--also", "NETWORK[:WEIGHT]",
              "Choose the hardware for this network too; the first has weight 1 (repeatable)",
              [&](const std::string& text) { addCompanion(text, arguments.companions); });
    addOption(map, "--save-system", "FILE.json", "Write the system that a co-design chose, with no field left open",
              [&](const std::string& text) { arguments.saveSystem = text; });

    addProfile(addCommand("pipeline", "Cut a profiled graph into the fastest pipeline", runPipeline), arguments);

    addSweep(addCommand("sweep", "Search each point of a grid, into a CSV table", runSweepCommand), arguments);

    addExport(addCommand("export", "Write a session's report, figure, table or trace", runExport), arguments);

    CLI::App& verify = addCommand("verify", "Replay a saved plan, to check that it computes its network", runVerify);
    addFile(verify, "SESSION", "A file from map --save", arguments.input);
    addOption(verify, "--by", "MODE", "values or regions (default: values, if the network is small)",
              [&](const std::string& text) {
                  arguments.replay =
                      static_cast<ReplayMode>(parseKeyword(text, std::array<std::string_view, 2>{"values", "regions"}));
              });

    CLI::App& calibrate = addCommand("calibrate", "Fit a design or a link to measured times", runCalibrate);
    addFile(calibrate, "TIMES", "CSV with the columns m, n, k, time_s or bytes, time_s", arguments.input);
    addBits(calibrate, arguments.network, "Width of the measured matrices (default 16)");
}

bool isCommandName(std::string_view word)
{
    return std::ranges::count(commandNames, word) > 0;
}

} // namespace

bool asksForWindow(int argc, char** argv)
{
    if (argc < 2) {
        return true;
    }
    const std::string_view first = argv[1];
    std::error_code unreadable;
    return !first.starts_with('-') && !isCommandName(first) &&
           (first.find_first_of("./") != std::string_view::npos || std::filesystem::is_regular_file(first, unreadable));
}

ExitStatus runCommandLine(int argc, char** argv)
{
    const std::string first = argc > 1 ? argv[1] : "";
    if (!first.starts_with('-') && !isCommandName(first)) {
        const std::vector<std::string> names(commandNames.begin(), commandNames.end());
        throw InputError("", "",
                         fmt::format("{} is neither a file nor a command; the commands are {}", inQuotes(first),
                                     listed(names, "and")));
    }
    Arguments arguments;
    ExitStatus status = ExitStatus::Done;
    CLI::App app("Explores which accelerators a system should hold, and how to shard a network over them.",
                 "shardscape");
    app.footer("With no command, 'shardscape [FILE...]' opens the window on a network, a system or both.");
    app.set_version_flag("--version", "shardscape " SHARDSCAPE_VERSION);
    app.require_subcommand(1);
    describeCommands(app, arguments, status);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        std::ostringstream text;
        app.exit(request, text);
        printResult(text.str());
    } catch (const CLI::ParseError& error) {
        const bool unknownOption = !isCommandName(first) && app.get_subcommands().empty();
        throw InputError("", "",
                         fmt::format("{}; see 'shardscape {}--help'",
                                     unknownOption ? "expected a command, but found " + inQuotes(first) : error.what(),
                                     isCommandName(first) ? first + " " : ""));
    }
    return status;
}

} // namespace shardscape
