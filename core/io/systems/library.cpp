#include "core/io/systems/library.h"

#include "core/io/json/json.h"
#include "core/io/systems/system_json.h"

namespace shardscape {
namespace {

constexpr std::string_view libraryText =
#include "library.json.inc"
    ;

Library parseLibrary()
{
    JsonObject file = JsonValue::parse(libraryText, "library.json").object();
    Library library;
    for (const JsonValue& value : file.at("accelerators").members()) {
        JsonObject part = value.object();
        LibraryAccelerator entry{
            part.at("description").text(), {std::string(value.key())}, designFromJson(part.at("design"))};
        entry.design.name = entry.node.name;
        readMemoryFields(part, entry.node);
        readTrafficFields(part, entry.node);
        library.accelerators.push_back(std::move(entry));
    }
    for (const JsonValue& value : file.at("links").members()) {
        JsonObject part = value.object();
        library.links.push_back({std::string(value.key()), readLinkFields(part), part.at("source").text()});
    }
    for (const JsonValue& value : file.at("nodes").members()) {
        JsonObject part = value.object();
        LibraryNode entry{part.at("description").text(), {std::string(value.key())}, part.at("source").text()};
        entry.node.kind = part.find("memory") ? NodeKind::Memory : NodeKind::Switch;
        if (entry.node.kind == NodeKind::Memory) {
            readMemoryFields(part, entry.node);
        }
        readTrafficFields(part, entry.node);
        library.nodes.push_back(std::move(entry));
    }
    return library;
}

} // namespace

const Library& partsLibrary()
{
    static const Library library = parseLibrary();
    return library;
}

} // namespace shardscape
