import pysam
import pytest

from cislink.base.errors import InputError
from cislink.base.progress import keeping_warnings
from cislink.elements.read_files import check_read_file
from tests.support.alignments import decoded

FRAGMENTS = {
    "Cell Ranger ATAC 2.0": "# id=x\n#\nchr1\t100\t400\t{0}\t2\nchr1\t1000\t1300\t{0}\t1\n",
    "Cell Ranger ATAC 2.2": "# id=x\n#\nchr1\t100\t400\t{0}\t2\t+\nchr1\t1000\t1300\t{0}\t1\t-\n",
    "chromap": "chr1\t100\t400\tN\t42\t+\t1\nchr1\t1000\t1300\tN\t42\t-\t1\n",
    "titled": "barcode,chrom,start,end\n{0},chr1,100,400\n{0},chr1,1000,1300\n",
    "BED": "".join(
        f"chr1\t{at}\t{at + 50}\tr/1\t60\t+\nchr1\t{at + 250}\t{at + 300}\tr/2\t60\t-\n" for at in (100, 1000)
    ),
    "BEDPE": "chr1\t100\t150\tchr1\t350\t400\ta\t60\t+\t-\n.\t-1\t-1\t.\t-1\t-1\tb\t0\t.\t.\n"
    "chr1\t1250\t1300\tchr1\t1000\t1050\tc\t60\t-\t+\n",
    "halves": "".join(f"chr1 {at} {at + 170} N 0 +\nchr1 {at + 171} {at + 300} N 0 -\n" for at in (100, 1000)),
}


@pytest.mark.parametrize("assay", ["atac", "fragments"])
@pytest.mark.parametrize("form", FRAGMENTS)
def test_two_fragments_give_four_cut_sites_in_every_form(write, tmp_path, form, assay):
    reads = decoded(write("f.txt", FRAGMENTS[form].format("AAACGAAAGACTCGGA-1")), tmp_path / "out", assay)
    assert (reads.total, reads.cuts(["1"])["1"].tolist()) == (4, [100, 400, 1000, 1300])


@pytest.mark.parametrize(("lengths", "rest"), [((50, 50, 31), "\t1"), ((250, 250, 90), ""), ((75, 41, 66), "")])
def test_single_reads_keep_one_cut_site(write, lengths, rest):
    path = write("r.bed", "".join(f"chr1\t7\t{7 + length}\tN\t42\t+{rest}\n" for length in lengths))
    assert check_read_file(path).kind == "tagalign"


def test_a_few_inverted_reads_are_skipped_and_counted_but_many_are_refused(write, tmp_path):
    pair = "chr1\t100\t150\tN\t1000\t+\nchr1\t204\t203\tN\t1000\t-\n"
    with keeping_warnings() as warnings:
        assert decoded(write("few", pair), tmp_path / "a").total == 1
    assert warnings == ["few: skipped 1 of 2 reads that start past their end, the first on line 2."]
    with pytest.raises(InputError, match="line 2: 20 of 40 reads"):
        decoded(write("many", pair * 20), tmp_path / "b")


@pytest.mark.parametrize("rest", [".\t0\t.\t5.5\t-1\t-1\t20", "p\t9\t+\t5\t3\t2", "k_peak_1\t8.2", "k_peak_1\t8\t+"])
def test_peaks_are_never_taken_for_reads(write, rest):
    with pytest.raises(InputError, match=r"this is a .*[pP]eak file"):
        check_read_file(write("x.bed", f"chr1\t100\t600\t{rest}\n"))


def test_regions_with_signal_are_not_fragments(write):
    with pytest.raises(InputError, match=r"'K562'. holds numbers"):
        check_read_file(write("x.bed", "chr\tstart\tend\tK562\nchr1\t100\t600\t3.5\n"))


def test_bgzip_fragments_without_their_end_block_are_refused(tmp_path):
    path = tmp_path / "f.gz"
    with pysam.BGZFile(str(path), "wb") as file:
        file.write(b"chr1\t1\t500\tAAACGAAAGACTCGGA-1\t1\n")
    path.write_bytes(path.read_bytes()[:-28])
    with pytest.raises(InputError, match="cut short"):
        check_read_file(path)
