"""Who may verify what, who is asked, and when an answer needs a review."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import pytest
import tomlkit

from core.access.audience import Account, Audience
from core.errors import RefdeskError, UsageError
from core.settings.load import parse_settings
from core.verified.draft import Draft, DraftError
from core.verified.refusals import NoSuchAnswer, NotAllowed
from core.verified.reviews import claim_review, record_asked
from tests.support.company import ANN, BOB, CY, DEE, WIKI
from tests.support.export import Export

DOG, BONUS, PARKING = "Can I bring my dog to the office?", "What is the sales bonus?", "Where can cars be parked?"


def test_only_admins_and_experts_within_their_area_may_verify(desk):
    def verifiers(question, *titles):
        sources = [document for document in desk.company.documents(ANN) if document.title in titles]
        return [who for who in (ANN, BOB, CY, DEE) if desk.service.may_verify(Account(who), question, sources)]

    assert verifiers(DOG, "Bonus") == verifiers(BONUS) == [ANN, CY]
    assert verifiers(DOG) == verifiers(BONUS, "Bonus", "Pets") == [CY]
    assert verifiers(PARKING) == [BOB, CY]
    assert not desk.service.may_verify(Account(BOB, guest=True), PARKING)
    for who in (DEE, BOB):
        with pytest.raises(NotAllowed):
            desk.add(DOG, by=who, readers=("everyone",))
    assert desk.company.database.run("SELECT person FROM audit WHERE outcome = 'refused' ORDER BY id") == [
        (DEE,),
        (BOB,),
    ]


def test_forbidden_source_and_answer_look_like_missing_ones(desk):
    def error(kind, act):
        with pytest.raises(kind) as raised:
            act()
        return str(raised.value)

    forbidden, missing = (
        error(DraftError, lambda name=name: desk.add(DOG, sources=(name,))) for name in ("Bonus", "Zzz")
    )
    assert forbidden == missing.replace("Zzz", "Bonus")
    secret = desk.add(BONUS, by=ANN, sources=("Bonus",))
    for method, who in (("confirm", CY), ("confirm", BOB), ("retire", BOB)):
        said = [error(NoSuchAnswer, lambda id=id, m=method, w=who: desk.do(m, w, id)) for id in (secret, 99)]
        assert said[0] == said[1].replace("99", str(secret))
    desk.do("confirm", ANN, secret)


def test_expert_changes_only_answers_in_their_area_and_keeps_them_there(desk):
    dog, parking = desk.add(DOG, readers=("everyone",)), desk.add(PARKING, by=BOB, readers=(DEE,))
    draft = Draft(question=PARKING, text="In the yard.", readers=(DEE,))
    for method, *arguments in (("edit", dog, draft), ("retire", dog), ("edit", parking, replace(draft, question=DOG))):
        with pytest.raises(NotAllowed):
            desk.do(method, BOB, *arguments)
    desk.do("edit", BOB, parking, draft)
    assert "In the yard." in desk.company.ask(DEE, PARKING).text and not desk.given(BOB, PARKING)
    desk.do("retire", BOB, parking)
    assert not desk.given(DEE, PARKING)


def test_expert_is_found_by_topic_space_or_source_and_else_is_an_admin(desk):
    def experts(who, question):
        found = desk.service.candidates_for(Audience(Account(who)), question)[0]
        return found.people, found.channel, found.closest and found.closest.title

    assert experts(DEE, PARKING)[0] == (BOB,) and experts(BOB, PARKING)[0] == (CY,)
    assert experts(ANN, BONUS) == ((CY,), None, "Bonus")
    assert experts(DEE, BONUS) == ((CY,), None, None)

    Export().space("HR", "anonymous").page(1, "Leave", "Staff get 28 days of leave.", space="HR").save(
        desk.company.folder / "wiki.zip"
    )
    desk.company.configure(
        {"admins": [CY]}, wiki=WIKI, files={"kind": "folder", "path": "files", "readers": "everyone"}
    )
    areas = {"wiki": {"people": ANN, "sources": "wiki"}, "hr": {"people": BOB, "spaces": ["wiki:hr", "files:Travel"]}}
    desk.configure(areas)
    desk.company.sync()
    assert experts(DEE, "How many days of leave do staff get?") == ((BOB,), None, "Leave")
    assert experts(DEE, "What is the hotel limit in Paris?") == ((BOB,), None, "Hotels")
    assert experts(DEE, DOG) == ((CY,), None, "Pets")
    desk.company.database.run(f"UPDATE item SET owners = '{{user:files:{ANN}}}'")
    assert experts(DEE, DOG) == ((ANN,), None, "Pets")


@pytest.mark.parametrize(
    ("area", "said"),
    [
        ({"people": ANN}, "needs sources, spaces or topics"),
        ({"people": ANN, "sources": "wiki"}, 'no source called "wiki"'),
        ({"people": ANN, "spaces": "HR"}, "not a source and a space"),
        ({"people": "ann", "topics": "pay"}, "not an email address"),
        ({"people": ANN, "topics": "pay, leave"}, "several topics"),
    ],
)
def test_wrong_area_is_refused(area, said, tmp_path):
    with pytest.raises(UsageError, match=said):
        parse_settings(tomlkit.dumps({"organization": {"domains": "acme.example"}, "experts": {"hr": area}}), tmp_path)


def test_changed_text_takes_the_mark_and_a_touch_or_new_permissions_do_not(desk):
    dog = desk.add(DOG, "Never.", sources=("Pets",))
    desk.rewrite("Pets", "Dogs are not allowed in the office.\n\n\n")
    desk.configure(sources={"files": {"kind": "folder", "path": "files", "readers": [BOB, CY]}}, areas={})
    desk.company.sync(reread=True)
    assert desk.given(BOB, DOG) == dog and not desk.reviews()

    desk.rewrite("Pets", "Dogs are allowed in the office.")
    answer = desk.company.ask(BOB, DOG)
    assert not answer.verified and "are allowed" in answer.text
    [review] = desk.reviews()
    assert (review.id, review.reason, review.author) == (dog, "source changed", CY)
    desk.do("confirm", CY, dog)
    record_asked(desk.without_text, review, admins=False)
    assert desk.given(BOB, DOG) == dog

    desk.rewrite("Pets", "Dogs are allowed in the office!")
    assert [review.reason for review in desk.reviews()] == ["source changed"]


def test_source_that_is_gone_closes_it_until_it_is_retired(desk):
    dog = desk.add(DOG, sources=("Pets",), readers=("everyone",))
    (desk.company.folder / "files/Pets.md").unlink()
    desk.company.sync(allow_shrink=True)
    assert not desk.given(BOB, DOG)
    assert [review.reason for review in desk.reviews()] == ["source gone"]
    with pytest.raises(RefdeskError):
        desk.do("confirm", CY, dog)
    desk.do("retire", CY, dog)


def test_overdue_answer_comes_after_the_documents_and_has_no_mark(desk):
    desk.add(DOG, "Yes.", readers=("everyone",), review_days=0)
    desk.add(PARKING, "In the yard.", readers=("everyone",), review_days=2)
    assert "not allowed" in desk.company.ask(BOB, DOG).text
    assert desk.company.ask(BOB, PARKING).text.startswith("Verified by")
    desk.company.database.run("UPDATE verified_answer SET verified = verified - interval '2 days'")
    text = desk.company.ask(BOB, PARKING).text
    assert "In the yard." in text and "may be out of date" in text and "erified" not in text


def test_review_is_claimed_by_one_and_comes_up_again_for_the_admins_once_its_author_has_left(desk, refdesk):
    due = desk.add(PARKING, by=BOB, readers=("everyone",), review_days=0)
    fresh = desk.add("Is the car park lit?", by=BOB, readers=("everyone",))
    database, claim = desk.without_text, partial(claim_review, desk.without_text, desk.company.settings(), due)
    with ThreadPoolExecutor(4) as replicas:
        claims = list(replicas.map(claim, range(4)))
    [review] = filter(None, claims)
    assert review.author == BOB and claim(claims.index(review)) == review
    record_asked(database, review, admins=False)
    assert not desk.reviews() and not claim(9)

    refdesk("block", BOB)
    assert [(each.id, each.reason, each.author) for each in desk.reviews()] == [(due, "overdue", None)]
    record_asked(database, review, admins=True)
    assert not desk.reviews()

    refdesk("block", BOB, "--undo")
    desk.company.write("flags.csv", f"id,email,status\n,{BOB},suspended\n")
    desk.configure(organization={"directory": ["flags.csv"]})
    desk.company.sync()
    assert [(each.id, each.reason, each.author) for each in desk.reviews()] == [(fresh, "author left", None)]
    assert desk.company.ask(ANN, "Is the car park lit?").text.startswith("Verified by")


def test_saving_the_very_same_answer_again_makes_no_second_one(desk):
    same = [desk.add(DOG, sources=("Pets",)) for _ in range(2)]
    others = [desk.add(DOG, sources=("Pets", "Hotels")), desk.add(DOG, sources=("Pets",), readers=(ANN,))]
    assert same[0] == same[1] and len({*same, *others}) == 3
