#include "core/base/random.h"
#include "core/solve/message_passing.h"
#include "tests/support/paper_models.h"
#include "tests/support/registry.h"

#include <QTest>

namespace shardscape::testing {

class PairwiseTest : public QObject {
    Q_OBJECT

    struct Case {
        std::vector<std::vector<double>> tables;
        PairwiseProblem problem;
    };

    static std::vector<double> randomCosts(std::size_t count, Random& random)
    {
        std::vector<double> costs(count);
        std::ranges::generate(costs, [&] { return random.between(0, 1); });
        return costs;
    }

    static Case randomCase(Random& random)
    {
        constexpr std::size_t variables = 6;
        Case made;
        for (std::size_t variable = 0; variable < variables; ++variable) {
            made.problem.own.push_back(randomCosts(1 + random.below(6), random));
        }
        for (std::size_t count = random.below(20); count > 0; --count) {
            const std::size_t second = 1 + random.below(variables - 1);
            const std::size_t first = random.below(second);
            made.tables.push_back(
                randomCosts(made.problem.own[first].size() * made.problem.own[second].size(), random));
            made.problem.pairs.push_back({first, second, made.tables.back(), random.between(0.5, 2)});
        }
        return made;
    }

    static double bruteForce(const PairwiseProblem& problem)
    {
        std::vector<std::size_t> labels(problem.own.size());
        double least = problem.costOf(labels);
        for (std::size_t digit = 0; digit < labels.size();) {
            if (++labels[digit] == problem.own[digit].size()) {
                labels[digit++] = 0;
            } else {
                digit = 0;
                least = std::min(least, problem.costOf(labels));
            }
        }
        return least;
    }

private slots:
    void eliminationEqualsBruteForceOnAnyGraph()
    {
        Random random(1);
        for (int round = 0; round < 200; ++round) {
            const Case made = randomCase(random);
            const Labelling found = minimise(made.problem);
            QVERIFY(found.optimal);
            COMPARE_NEAR(made.problem.costOf(found.labels), bruteForce(made.problem));
        }
    }

    void messagePassingClaimsOnlyWhatIsTrue()
    {
        Random random(2);
        int proofs = 0;
        for (int round = 0; round < 200; ++round) {
            const Case made = randomCase(random);
            const double least = bruteForce(made.problem);
            const Labelling found = passMessages(made.problem, {.sweeps = 50, .costToBeat = least * 1.000001}, {});
            QVERIFY(!found.beaten);
            QVERIFY(!found.optimal || isNear(made.problem.costOf(found.labels), least));
            proofs += found.optimal ? 1 : 0;
        }
        QVERIFY(proofs > 50);
    }
};

SHARDSCAPE_TEST(PairwiseTest)

} // namespace shardscape::testing

#include "pairwise_test.moc"
