#include "core/base/required.h"
#include "core/io/sessions/session.h"
#include "core/profiles/knapsack.h"
#include "core/profiles/profile_file.h"
#include "core/staging/lattice.h"
#include "tests/core/profiles/profile_scorer.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"
#include "tests/support/profile_rows.h"
#include "tests/support/registry.h"

#include <nlohmann/json.hpp>

#include <random>

namespace shardscape {
namespace {

using ProfileJson = nlohmann::json;

/// Null if no plan fits.
ProfileJson printedPlan(const ProfileJson& file)
{
    const Profile profile = parseProfile(file.dump(), "profile.json").profile;
    const ProfilePlan plan = planProfile(profile);
    JsonWriter json;
    writeProfilePlan(json, profile, plan, {});
    return plan.stages.empty() ? ProfileJson() : ProfileJson::parse(json.finish());
}

class ProfileDraw {
public:
    explicit ProfileDraw(unsigned seed) : m_random(seed) {}

    int between(int least, int most) { return least + static_cast<int>(m_random() % (most - least + 1)); }
    bool oneIn(int count) { return between(1, count) == 1; }

    /// With idle leaves, colour classes, unsupported nodes and, for some, a backward pass.
    ProfileJson placement()
    {
        const int count = between(2, 6);
        const int firstBackward = oneIn(3) ? count / 2 : count;
        ProfileJson file{{"maxFPGAs", between(1, 3)}, {"maxCPUs", oneIn(6) ? 2 : between(0, 1)}};
        file["maxSizePerFPGA"] = between(8, 18);
        file["edges"] = edges(count, "cost");
        for (int node = 0; node < count; ++node) {
            const bool idle = oneIn(3);
            file["nodes"].push_back({{"id", idOf(node)},
                                     {"fpgaLatency", idle ? 0 : between(0, 40) / 4.0},
                                     {"cpuLatency", idle ? 0 : between(0, 60)},
                                     {"size", between(0, 9)},
                                     {"supportedOnFpga", !oneIn(15)},
                                     {"isBackwardNode", node >= firstBackward ? 1 : 0}});
            if (oneIn(3)) {
                file["nodes"].back()["colorClass"] = idOf(between(0, 2));
            }
        }
        return file;
    }

    ProfileJson piper()
    {
        const int count = between(2, 5);
        ProfileJson file{{"maxDevices", between(1, 6)}, {"mbsInBatch", between(1, 6)}, {"bandwidth", between(2, 8)}};
        file["maxMemoryPerDevice"] = between(10, 30);
        file["edges"] = edges(count, "communicationCost");
        for (int node = 0; node < count; ++node) {
            ProfileJson degrees;
            for (int shards = oneIn(10) ? 2 : 1; shards == 1 || degrees.empty() || (shards < 4 && !oneIn(3));
                 ++shards) {
                for (int way = between(1, 3); way > 0; --way) {
                    degrees[std::to_string(shards)].push_back(piperWay(file["edges"], node, shards));
                }
            }
            file["nodes"].push_back({{"id", idOf(node)}, {"TMPCs", degrees}});
        }
        return file;
    }

private:
    static int idOf(int node) { return 50 - 7 * node; }

    ProfileJson edges(int count, const char* costKey)
    {
        ProfileJson list = ProfileJson::array();
        for (int source = 0; source < count; ++source) {
            const double cost = between(0, 12) / 4.0;
            for (int target = source + 1; target < count; ++target) {
                if (between(1, 5) <= 2) {
                    list.push_back({{"sourceId", idOf(source)}, {"destId", idOf(target)}, {costKey, cost}});
                }
            }
        }
        return list;
    }

    /// The less memory it keeps, the slower it tends to be.
    ProfileJson piperWay(const ProfileJson& edgeList, int node, int shards)
    {
        const int kept = between(0, 8);
        ProfileJson way{{"timePerSample", (between(4, 20) + 16 - 2.0 * kept) / shards},
                        {"parameterSize", between(0, 9)},
                        {"memoryUsageA", kept / shards},
                        {"memoryUsageB", between(0, 6)}};
        for (const ProfileJson& edge : edgeList) {
            if (edge["destId"] == idOf(node)) {
                way["syncTimeFw"][edge["sourceId"].dump()] = between(0, 3);
            } else if (edge["sourceId"] == idOf(node)) {
                way["syncTimeBw"][edge["destId"].dump()] = between(0, 3);
            }
        }
        return way;
    }

    std::mt19937 m_random;
};

ProfileJson exampleProfile(const char* name)
{
    return ProfileJson::parse(readFile(testing::examplePath("profiles") / name));
}

} // namespace

class ProfileTest : public QObject {
    Q_OBJECT

private slots:
    void smallGraphsMatchBruteForce_data()
    {
        QTest::addColumn<QString>("memoryKey");
        QTest::addColumn<unsigned>("draws");
        QTest::newRow("placement") << "maxSizePerFPGA" << 1000U;
        QTest::newRow("piper") << "maxMemoryPerDevice" << 300U;
    }

    void smallGraphsMatchBruteForce()
    {
        QFETCH(QString, memoryKey);
        QFETCH(unsigned, draws);
        unsigned memoryBinds = 0;
        unsigned nothingFits = 0;
        for (unsigned seed = 0; seed < draws; ++seed) {
            ProfileJson file =
                memoryKey == "maxSizePerFPGA" ? ProfileDraw(seed).placement() : ProfileDraw(seed).piper();
            const ProfileJson plan = printedPlan(file);
            const auto optimum = testing::bruteForceOptimum(file);
            const std::string drawn = file.dump() + plan.dump();
            QVERIFY2(plan.is_null() == !optimum, drawn.c_str());
            if (!optimum) {
                ++nothingFits;
                continue;
            }
            QCOMPARE(testing::printedPlanFault(file, plan).c_str(), "");
            QVERIFY2(plan["time_per_sample"] <= *optimum * (1 + 1e-10) && plan["proven_optimal"], drawn.c_str());
            file[memoryKey.toStdString()] = 1e6;
            memoryBinds += printedPlan(file)["time_per_sample"] < *optimum * (1 - 1e-9) ? 1 : 0;
        }
        QVERIFY2(memoryBinds > draws / 10 && nothingFits > draws / 50,
                 qPrintable(QString("%1 bind, %2 do not fit").arg(memoryBinds).arg(nothingFits)));
    }

    void waysMatchBruteForce()
    {
        for (unsigned seed = 0; seed < 200; ++seed) {
            ProfileDraw draw(seed);
            WayPicker picker;
            std::map<int, int> fastestByMemory{{0, 0}};
            for (int node = 0; node < 12; ++node) {
                picker.addNode();
                std::map<int, int> next;
                for (int way = draw.between(1, 4); way > 0; --way) {
                    const int memory = draw.between(0, 12);
                    const int time = 40 - 3 * memory + draw.between(0, 6);
                    picker.addWay(time, memory);
                    for (const auto& [used, taken] : fastestByMemory) {
                        int& least = next.try_emplace(used + memory, INT32_MAX).first->second;
                        least = std::min(least, taken + time);
                    }
                }
                fastestByMemory = next;
            }
            const int room = draw.between(40, 90);
            double least = 1e9;
            std::for_each(fastestByMemory.begin(), fastestByMemory.upper_bound(room),
                          [&](const auto& entry) { least = std::min<double>(least, entry.second); });
            QCOMPARE(picker.pick(room, 1e6, WayPicker::Goal::Fastest).value_or(1e9), least);
            QCOMPARE(picker.pick(room, least, WayPicker::Goal::AnyInTime).value_or(1e9), least);
            QVERIFY(!picker.pick(room, least - 0.5, WayPicker::Goal::AnyInTime));
        }
    }

    void countsTheIdealsOfTwoBranches()
    {
        // A fork, branches of 2 and 3 nodes, and a join: nothing, 3 x 4 pairs of prefixes, and everything.
        const StageGraph graph{.order = {{}, {0}, {1}, {0}, {3}, {4}, {2, 5}}};
        QCOMPARE(required(Lattice::build(graph, 7, 100)).size(), 14U);
        QCOMPARE(required(Lattice::build(graph, 0, 100)).size(), 8U);
        QVERIFY(!Lattice::build(graph, 7, 13));
    }

    void anIdleLeafLeavesItsNeighbourWhenMemoryBinds()
    {
        // Node 1 and its leaf 2 overflow together. Apart, the first stage takes 4 + 1, and the second 3 + 1.
        const ProfileJson plan = printedPlan(ProfileJson::parse(R"({"maxFPGAs": 2, "maxCPUs": 0, "maxSizePerFPGA": 10,
            "nodes": [{"id": 1, "fpgaLatency": 4, "cpuLatency": 9, "size": 8},
                      {"id": 2, "fpgaLatency": 0, "cpuLatency": 0, "size": 5},
                      {"id": 3, "fpgaLatency": 3, "cpuLatency": 9, "size": 5}],
            "edges": [{"sourceId": 1, "destId": 2, "cost": 1}, {"sourceId": 1, "destId": 3, "cost": 1}]})"));
        QCOMPARE(plan["time_per_sample"].get<double>(), 5.0);
        QCOMPARE(plan["stages"][1]["nodes"].dump().c_str(), "[2,3]");
    }

    void aGraphWithTooManyCutsGetsAPlanThatIsNotProven()
    {
        // 40 unrelated nodes have 2^40 ideals. Any ten make a best stage.
        ProfileJson file{{"maxFPGAs", 4}, {"maxCPUs", 0}, {"maxSizePerFPGA", 1}, {"edges", ProfileJson::array()}};
        for (int id = 0; id < 40; ++id) {
            file["nodes"].push_back({{"id", id}, {"fpgaLatency", 1}, {"cpuLatency", 1}, {"size", 0}});
        }
        const ProfileJson plan = printedPlan(file);
        QCOMPARE(plan["time_per_sample"].get<double>(), 10.0);
        QVERIFY(!plan["proven_optimal"]);
    }

    void theExamplesAreSolved()
    {
        for (const char* name : {"two-towers.json", "four-blocks.json"}) {
            ProfileJson file = exampleProfile(name);
            QCOMPARE(testing::printedPlanFault(file, printedPlan(file)).c_str(), "");
            file[file.contains("maxDevices") ? "maxDevices" : "maxFPGAs"] = file.contains("maxDevices") ? 4 : 2;
            QCOMPARE(printedPlan(file)["time_per_sample"].get<double>(), required(testing::bruteForceOptimum(file)));
        }
    }

    void aSessionHoldsEitherKindOfProfile()
    {
        for (const char* name : {"profiles/two-towers.json", "profiles/four-blocks.json"}) {
            const auto profile = std::make_shared<const Profile>(readProfile(testing::examplePath(name)).profile);
            const std::string text = sessionToText({.study = {.system = std::make_shared<const System>()},
                                                    .searchState = SearchState::NotRun,
                                                    .profile = profile});
            const SessionFile opened = parseSession(text, "s.shardscape");
            QVERIFY(*opened.session.profile == *profile && opened.warnings.empty());
            QVERIFY(parseProfile(text, "s.shardscape").profile == *profile);
        }
    }

    void matchesThePublishedPlanners()
    {
        SKIP_WITHOUT_SHARED();
        const auto rows = testing::publishedProfileRows(testing::sharedPath("public"));
        QCOMPARE(rows.size(), 34U);
        for (const testing::ProfileRow& row : rows) {
            ProfileJson file = ProfileJson::parse(readFile(row.file));
            if (row.isPiper) {
                file.update({{"maxDevices", required(row.options.devices)},
                             {"maxMemoryPerDevice", required(row.options.memory).value},
                             {"mbsInBatch", required(row.options.microbatches)},
                             {"bandwidth", required(row.options.bandwidth)}});
            }
            const ProfileJson plan = printedPlan(file);
            QVERIFY2(!plan.is_null() || !row.timePerSample, row.title.c_str());
            if (!plan.is_null()) {
                QCOMPARE(testing::printedPlanFault(file, plan).c_str(), "");
                // Piper picks its ways greedily, so it can be beaten.
                const double ratio = plan["time_per_sample"].get<double>() / row.timePerSample.value_or(1e300);
                QVERIFY2(ratio <= 1 + 1e-9 && (row.isPiper || ratio >= 1 - 1e-9) && plan["proven_optimal"],
                         row.title.c_str());
            }
        }
    }

    void refusesBadProfiles_data()
    {
        QTest::addColumn<QString>("example");
        QTest::addColumn<QString>("pointer");
        QTest::addColumn<QString>("value");
        QTest::addColumn<QString>("message");
        const auto add = [](const char* example, const char* pointer, const char* value, const char* message) {
            QTest::newRow(message) << example << pointer << value << message;
        };
        const char* placement = "two-towers.json";
        const char* piper = "four-blocks.json";
        add(placement, "/edges/3/destId", "1", "edges: the nodes 1 -> 2 -> 3 -> 1 form a cycle");
        add(piper, "/edges/2/destId", "2", "edges: the nodes 2 -> 2 form a cycle");
        add(placement, "/edges/3/destId", "99", "edges[3].destId: no node has the id 99");
        add(placement, "/nodes/2/fpgaLatency", "-1", "nodes[2].fpgaLatency: expected a number that is not negative");
        add(placement, "/edges/0/cost", "-1", "edges[0].cost: expected a number that is not negative");
        add(placement, "/nodes/2/id", "1", "nodes[2].id: nodes[1] has the id 1 too");
        add(placement, "/nodes/2/supportedOnFpga", "2", "supportedOnFpga: expected a whole number from 0 to 1");
        add(placement, "/nodes", "[]", "nodes: has 0 nodes");
        add(piper, "/nodes/1/TMPCs/1/0/timePerSample", "-2", "timePerSample: expected a number that is not negative");
        add(piper, "/nodes/1/TMPCs", "{}", "nodes[1].TMPCs: lists no way");
        add(piper, "/nodes/1/TMPCs/2/0/syncTimeFw", R"({"77": 1})", "no node has the id 77");
        add(piper, "/bandwidth", "0", "bandwidth: must be more than 0");
        add(piper, "", R"({"layers": []})", "is not a profile");
    }

    void refusesBadProfiles()
    {
        QFETCH(QString, example);
        QFETCH(QString, pointer);
        QFETCH(QString, value);
        QFETCH(QString, message);
        ProfileJson file = exampleProfile(qPrintable(example));
        file[ProfileJson::json_pointer(pointer.toStdString())] = ProfileJson::parse(value.toStdString());
        VERIFY_REFUSED(parseProfile(file.dump(), "profile.json"), message);
    }
};

SHARDSCAPE_TEST(ProfileTest)

} // namespace shardscape

#include "profile_test.moc"
