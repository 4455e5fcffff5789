#include "core/io/networks/onnx/node_order.h"

#include "core/base/input_error.h"
#include "core/base/text.h"
#include "core/io/networks/onnx/names.h"

#include <fmt/core.h>

#include <unordered_map>
#include <unordered_set>

namespace shardscape::onnx_io {
namespace {

/// A node's inputs, and what its subgraphs take from outside.
std::vector<std::string_view> namesReadBy(const onnx::NodeProto& node)
{
    std::vector<std::string_view> names(node.input().begin(), node.input().end());
    for (const onnx::AttributeProto& attribute : node.attribute()) {
        if (!attribute.has_g()) {
            continue;
        }
        std::unordered_set<std::string_view> local;
        std::vector<std::string_view> read;
        for (const onnx::ValueInfoProto& input : attribute.g().input()) {
            local.insert(input.name());
        }
        for (const onnx::TensorProto& tensor : attribute.g().initializer()) {
            local.insert(tensor.name());
        }
        for (const onnx::NodeProto& inner : attribute.g().node()) {
            local.insert(inner.output().begin(), inner.output().end());
            std::ranges::copy(namesReadBy(inner), std::back_inserter(read));
        }
        for (const onnx::ValueInfoProto& output : attribute.g().output()) {
            read.emplace_back(output.name());
        }
        std::ranges::copy_if(read, std::back_inserter(names), [&](auto name) { return !local.contains(name); });
    }
    return names;
}

std::unordered_map<std::string_view, int> writersOf(const NodeList& nodes, const std::string& fileName)
{
    std::unordered_map<std::string_view, int> writers(nodes.size());
    for (int index = 0; index < nodes.size(); ++index) {
        for (const std::string& name : nodes[index].output()) {
            if (!name.empty() && !writers.try_emplace(name, index).second) {
                throw InputError(fileName, placeOf(nodes[index]),
                                 fmt::format("writes {}, which is already written", inQuotes(name)));
            }
        }
    }
    return writers;
}

} // namespace

std::string placeOf(const onnx::NodeProto& node)
{
    const std::string op = tidyName(node.op_type());
    if (node.name().empty() && node.output_size() > 0) {
        return fmt::format("the {} node that writes {}", op, inQuotes(node.output(0)));
    }
    return fmt::format("node {} ({})", inQuotes(node.name()), op);
}

std::vector<const onnx::NodeProto*> runningOrder(const NodeList& nodes, const std::string& fileName)
{
    enum class Progress : std::uint8_t { Untouched, Waiting, Placed };
    struct Visit {
        int node;
        std::vector<std::string_view> reads;
        std::size_t next = 0;
    };

    const auto writers = writersOf(nodes, fileName);
    std::vector<Progress> progress(nodes.size(), Progress::Untouched);
    std::vector<const onnx::NodeProto*> order;
    std::vector<Visit> waiting;
    const auto visit = [&](int node) {
        if (progress[node] == Progress::Untouched) {
            progress[node] = Progress::Waiting;
            waiting.push_back({node, namesReadBy(nodes[node])});
        }
    };
    for (int first = 0; first < nodes.size(); ++first) {
        visit(first);
        while (!waiting.empty()) {
            Visit& top = waiting.back();
            if (top.next == top.reads.size()) {
                progress[top.node] = Progress::Placed;
                order.push_back(&nodes[top.node]);
                waiting.pop_back();
                continue;
            }
            const auto writer = writers.find(top.reads[top.next]);
            ++top.next;
            if (writer != writers.end()) {
                if (progress[writer->second] == Progress::Waiting) {
                    throw InputError(fileName, placeOf(nodes[top.node]),
                                     fmt::format("the graph has a cycle: its input {} depends on its own result",
                                                 inQuotes(writer->first)));
                }
                visit(writer->second);
            }
        }
    }
    return order;
}

} // namespace shardscape::onnx_io
