//! Objects for graphics drivers. The figures are those in `llc`'s comments on `shaders.ll`, in the
//! blocks that each format counts.

use amdgpu_object::{CodeObject, Os, Policy, Severity};
use amdgpu_targets::WaveSize;

use crate::{fixture, kernel};

#[test]
fn each_function_has_the_figures_that_are_stated() {
    for (name, os, vgprs, sgprs, scratch) in [
        ("shaders-amdpal.o", Os::Pal, 41, Some(51), 96),
        ("shaders-mesa3d.o", Os::Mesa, 44, None, 84),
    ] {
        let file = fixture(name);
        let object = CodeObject::parse(&file).unwrap();
        let kernels = object.kernels().unwrap();
        let waves = kernels
            .iter()
            .map(|it| (it.name(), it.target().wave_size().lanes()));
        assert_eq!(
            Vec::from_iter(waves),
            [("blur", 64), ("shade", 32), ("helper", 32)]
        );
        let (usage, blur) = (kernels[0].usage(), &kernels[0]);
        assert_eq!(
            (
                object.os(),
                usage.vgprs(),
                usage.sgprs(),
                usage.lds_bytes(),
                blur.scratch_bytes()
            ),
            (os, vgprs, sgprs, 1536, Some(scratch))
        );
        assert!(blur.is_shader() && blur.entry_layout().is_err());
    }
}

#[test]
fn a_part_of_a_shader_and_its_inputs_are_no_fault() {
    for file in ["shaders-amdpal.o", "shaders-mesa3d.o"].map(fixture) {
        let object = CodeObject::parse(&file).unwrap();
        for review in Policy::new()
            .with_notes(true)
            .review(&object, &object.kernels().unwrap())
            .unwrap()
        {
            assert!(
                review
                    .findings
                    .iter()
                    .all(|it| it.severity() == Severity::Note),
                "{review:?}"
            );
            assert!(review.judged_bytes > 0);
        }
    }
}

#[test]
fn a_wave_size_that_nothing_shows_is_marked_and_can_be_given() {
    let file = fixture("shaders-mesa3d.o");
    assert_eq!(
        ["blur", "shade"].map(|it| kernel(&file, it).is_wave_size_assumed()),
        [false, true]
    );
    for (name, lanes) in [("shaders-mesa3d.o", 64), ("shaders-amdpal.o", 32)] {
        let file = fixture(name);
        let object = CodeObject::parse(&file)
            .unwrap()
            .with_wave_size(WaveSize::Wave64);
        let shade = object.kernel("shade").unwrap();
        assert_eq!(
            (
                shade.target().wave_size().lanes(),
                shade.is_wave_size_assumed()
            ),
            (lanes, false)
        );
    }
}

#[test]
fn no_damaged_byte_panics() {
    for mut file in ["shaders-amdpal.o", "shaders-mesa3d.o", "lines.o"].map(fixture) {
        let mut read = 0;
        for at in 0..file.len() {
            file[at] ^= 0xff;
            let review = CodeObject::parse(&file).and_then(|object| {
                let kernels = object.kernels()?;
                let starts = kernels
                    .iter()
                    .filter_map(|it| Some(it.code().ok()?.location()));
                object.source_lines(&Vec::from_iter(starts));
                kernels.iter().for_each(|it| _ = it.occupancy());
                Policy::new().with_code(false).review(&object, &kernels)
            });
            read += usize::from(review.is_ok());
            file[at] ^= 0xff;
        }
        assert!(read > file.len() / 2);
    }
}
