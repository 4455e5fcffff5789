// Prints the table of docs/model.md that sets the floor beside the latency of the default search, and times the floor.

#include "core/cost/floor.h"
#include "core/base/format.h"
#include "core/io/networks/network_file.h"
#include "core/io/systems/system_file.h"
#include "tests/bench/measure.h"
#include "tests/support/studies.h"

#include <fmt/core.h>

namespace shardscape {
namespace {

Network exampleNetwork(const std::string& file, const NetworkOptions& options = {})
{
    return readNetwork(SHARDSCAPE_SOURCE_DIR "/examples/networks/" + file, options);
}

System exampleSystem(const std::string& file)
{
    return readSystem(SHARDSCAPE_SOURCE_DIR "/examples/" + file).system;
}

double millisecondsOfFloor(const Network& network, const System& system)
{
    return millisecondsOf([&] { std::ignore = latencyFloor(network, system); });
}

void printRatios()
{
    constexpr std::array names{"vgg16", "resnet50", "resnet101", "mobilenet_v2", "bert_base"};
    fmt::print("| Network | Latency | Floor | Ratio | Time of the floor |\n|---|---|---|---|---|\n");
    const auto system = std::make_shared<const System>(exampleSystem("two-groups.json"));
    double sum = 0;
    for (const std::string name : names) {
        Study study = configured({}, {});
        study.network = std::make_shared<const Network>(exampleNetwork(name + ".onnx"));
        study.system = system;
        const SearchResult result = run(study, {});
        const Seconds latency = result.best->metrics.latency;
        sum += latency / result.floor;
        fmt::print("| {} | {} | {} | {:.3f} | {:.2f} ms |\n", name, toText(latency), toText(result.floor),
                   latency / result.floor, millisecondsOfFloor(*study.network, *system));
    }
    fmt::print("\nMean ratio: {:.3f}; the target is 1.35.\n\n", sum / names.size());
}

/// Copies of the first accelerator, each linked to the host.
System widened(System system, std::size_t accelerators)
{
    const Node model = system.nodes[system.accelerators().front()];
    Link link = system.links.front();
    link.ends[0] = system.host();
    for (std::size_t count = system.accelerators().size(); count < accelerators; ++count) {
        link.ends[1] = system.nodes.add(model);
        system.links.add(link);
    }
    return system;
}

void printTimes()
{
    const Network resnet = exampleNetwork("resnet50.onnx");
    const Network llama = exampleNetwork("llama3_70b.json", {.batch = 8, .requests = RequestLengths{1024, 128}});
    for (const char* file : {"mixed-12.json", "mesh-64.json", "gpu-servers-64.json"}) {
        fmt::print("ResNet-50 on {}: {:.2f} ms\n", file, millisecondsOfFloor(resnet, exampleSystem(file)));
    }
    for (const std::size_t count : {8, 64, 65536}) {
        const System system = widened(exampleSystem("two-groups.json"), count);
        fmt::print("On {} accelerators with three designs: ResNet-50 {:.2f} ms, serving {} layers {:.2f} ms\n", count,
                   millisecondsOfFloor(resnet, system), llama.layers.size(), millisecondsOfFloor(llama, system));
    }
}

} // namespace
} // namespace shardscape

int main()
{
    shardscape::printRatios();
    shardscape::printTimes();
}
